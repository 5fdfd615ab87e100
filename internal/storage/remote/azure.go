package remote

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore/policy"
	"github.com/Azure/azure-sdk-for-go/sdk/azidentity"
	"github.com/Azure/azure-sdk-for-go/sdk/storage/azblob/container"

	"github.com/sqimport/sqimport/internal/storage"
)

// AzureConnection is the setting that holds a connection string for the account whose name follows.
const AzureConnection = "fs.azure.connection.string."

var azureDomains = []string{"blob.core.windows.net", "blob.core.usgovcloudapi.net", "blob.core.chinacloudapi.cn"}

// openAzure opens CONTAINER@ACCOUNT.blob.core.windows.net, or the same with dfs, through the Blob service.
func openAzure(authority string, all map[string]string, p *patience) (backend, error) {
	client, err := azureClient(authority, all, p)
	if err != nil {
		return nil, err
	}
	return &bucket{azureObjects{client}, p, "check AZURE_STORAGE_CONNECTION_STRING, AZURE_STORAGE_KEY or AZURE_STORAGE_SAS_TOKEN"}, nil
}

// accountOf returns the account that a connection string is for, or "" if it does not tell.
func accountOf(connection string) (account string) {
	for setting := range strings.SplitSeq(connection, ";") {
		switch key, value, _ := strings.Cut(setting, "="); key {
		case "AccountName":
			return value
		case "BlobEndpoint":
			if store, _ := storage.Split(value); strings.Contains(store, ".blob.") {
				_, host, _ := strings.Cut(store, "://")
				account, _, _ = strings.Cut(host, ".")
			}
		}
	}
	return account
}

func azureClient(authority string, all map[string]string, p *patience) (*container.Client, error) {
	name, host, _ := strings.Cut(authority, "@")
	account, domain, _ := strings.Cut(cmp.Or(host, os.Getenv("AZURE_STORAGE_ACCOUNT")), ".")
	options := &container.ClientOptions{}
	options.Transport = p.httpClient()
	options.Retry = policy.RetryOptions{MaxRetries: attempts - 1, RetryDelay: firstBackoff, MaxRetryDelay: maxBackoff}

	// A credential in the environment counts only for the account that it is for.
	connection := os.Getenv("AZURE_STORAGE_CONNECTION_STRING")
	if account != "" && cmp.Or(accountOf(connection), account) != account {
		connection = ""
	}
	if connection = cmp.Or(all[AzureConnection+account], connection); connection != "" {
		client, err := container.NewClientFromConnectionString(connection, name, options)
		if err != nil { // the library's message could quote the key
			return nil, errors.New("the Azure connection string is malformed; it needs AccountName and AccountKey, or BlobEndpoint and SharedAccessSignature")
		}
		return client, nil
	}
	domain = cmp.Or(strings.Replace(domain, "dfs.", "blob.", 1), "blob.core.windows.net")
	if account == "" || !slices.Contains(azureDomains, domain) {
		return nil, fmt.Errorf("%s is not CONTAINER@ACCOUNT.blob.core.windows.net; for another endpoint, set AZURE_STORAGE_CONNECTION_STRING", authority)
	}
	url := "https://" + account + "." + domain + "/" + name
	key, token := all["fs.azure.account.key."+host], cmp.Or(all["fs.azure.sas."+name+"."+host], all["fs.azure.sas.fixed.token."+host])
	if cmp.Or(os.Getenv("AZURE_STORAGE_ACCOUNT"), account) == account {
		key, token = cmp.Or(key, os.Getenv("AZURE_STORAGE_KEY")), cmp.Or(token, os.Getenv("AZURE_STORAGE_SAS_TOKEN"))
	}
	switch {
	case key != "":
		credential, err := container.NewSharedKeyCredential(account, key)
		if err != nil {
			return nil, fmt.Errorf("the key of the account %s is not base64", account)
		}
		return container.NewClientWithSharedKeyCredential(url, credential, options)
	case token != "":
		return container.NewClientWithNoCredential(url+"?"+strings.TrimPrefix(token, "?"), options)
	}
	credential, err := azidentity.NewDefaultAzureCredential(nil)
	if err != nil {
		return nil, err
	}
	return container.NewClient(url, credential, options)
}
