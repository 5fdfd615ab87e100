package remote

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore/policy"
	"github.com/Azure/azure-sdk-for-go/sdk/azidentity"
	"github.com/Azure/azure-sdk-for-go/sdk/storage/azblob/container"
	"gocloud.dev/blob/azureblob"
)

// AzureConnection is the setting that holds a connection string for the account whose name follows.
const AzureConnection = "fs.azure.connection.string."

// openAzure opens CONTAINER@ACCOUNT.blob.core.windows.net, or the same with dfs, through the Blob service.
func openAzure(authority string, settings *Settings) (backend, error) {
	client, err := azureClient(authority, settings)
	if err != nil {
		return nil, err
	}
	opened, err := azureblob.OpenBucket(background, client, nil)
	if err != nil {
		return nil, err
	}
	return newBucket(opened, "check AZURE_STORAGE_CONNECTION_STRING, AZURE_STORAGE_KEY or AZURE_STORAGE_SAS_TOKEN"), nil
}

func azureClient(authority string, settings *Settings) (*container.Client, error) {
	all, err := settings.All()
	if err != nil {
		return nil, err
	}
	name, host, _ := strings.Cut(authority, "@")
	account, domain, _ := strings.Cut(cmp.Or(host, os.Getenv("AZURE_STORAGE_ACCOUNT")), ".")
	options := &container.ClientOptions{}
	options.Retry = policy.RetryOptions{MaxRetries: attempts - 1, RetryDelay: firstBackoff, MaxRetryDelay: maxBackoff}

	// A credential in the environment counts only for the account that it is for.
	connection := os.Getenv("AZURE_STORAGE_CONNECTION_STRING")
	if account != "" && strings.Contains(connection, "AccountName=") && !strings.Contains(connection+";", "AccountName="+account+";") {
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
	if account == "" || !azureblob.AllowedStorageDomains[domain] {
		return nil, fmt.Errorf("%s is not CONTAINER@ACCOUNT.blob.core.windows.net; for another endpoint, set AZURE_STORAGE_CONNECTION_STRING", authority)
	}
	url := "https://" + account + "." + domain + "/" + name
	key, token := all["fs.azure.account.key."+host], all["fs.azure.sas."+name+"."+host]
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
