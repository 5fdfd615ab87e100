package activity

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"path/filepath"
	"strings"

	"github.com/sqimport/sqimport/internal/storage"
)

// Storage is an Azure storage account.
type Storage struct {
	Account string
	// Connection is empty if the file holds no secret, as in a factory's Git repository. The environment then has to.
	Connection string
}

type linkedService struct {
	Properties struct {
		Type           string
		TypeProperties struct {
			ConnectionString, SasURI, AccountKey secret
			ServiceEndpoint, URL                 string
		}
	}
}

// secret is a string, bare or as a SecureString. One in a key vault is empty.
type secret string

func (s *secret) UnmarshalJSON(data []byte) error {
	var secure struct{ Value string }
	if json.Unmarshal(data, &secure) != nil {
		return json.Unmarshal(data, (*string)(s))
	}
	*s = secret(secure.Value)
	return nil
}

// locate finds the script and the place for logs: in the linked service's storage if its file is
// in dir or in a linkedService folder in or beside dir, and otherwise in dir.
func (a *Activity) locate(dir string, reference json.RawMessage) error {
	var named struct{ ReferenceName string }
	if json.Unmarshal(reference, &named) != nil {
		named.ReferenceName = literal(reference)
	}
	for _, folder := range []string{".", "linkedService", "../linkedService"} {
		path := filepath.Join(dir, folder, filepath.Base(named.ReferenceName)+".json")
		service, err := readJSON[linkedService](path)
		if named.ReferenceName == "" || errors.Is(err, fs.ErrNotExist) {
			continue
		} else if err != nil {
			return err
		}
		if a.Storage = service.storage(); a.Storage == nil {
			return fmt.Errorf("%s names no Azure storage account; it needs a connectionString, sasUri or serviceEndpoint", path)
		}
		container, blob, ok := strings.Cut(strings.TrimPrefix(a.Script, "/"), "/")
		if !ok {
			return fmt.Errorf("the scriptPath %s must start with a container", a.Script)
		}
		root := "wasbs://" + container + "@" + a.Storage.Account + ".blob.core.windows.net"
		a.Script, a.LogDir = storage.Join(root, blob), storage.Join(root, "logs")
		return nil
	}
	if a.LogDir = storage.Join(dir, "logs"); !storage.IsRemote(a.Script) {
		a.Script = storage.Join(dir, a.Script)
	}
	return nil
}

func (l *linkedService) storage() *Storage {
	p := &l.Properties.TypeProperties
	fields := map[string]string{}
	for field := range strings.SplitSeq(string(p.ConnectionString), ";") {
		key, value, _ := strings.Cut(strings.TrimSpace(field), "=")
		fields[key] = value
	}
	s := &Storage{Account: fields["AccountName"]}
	endpoint, err := url.Parse(cmp.Or(fields["BlobEndpoint"], string(p.SasURI), p.ServiceEndpoint, p.URL))
	if err != nil {
		return nil
	}
	if s.Account == "" {
		s.Account, _, _ = strings.Cut(endpoint.Hostname(), ".")
	}
	switch {
	case s.Account == "":
		return nil
	case fields["AccountKey"] != "" || fields["SharedAccessSignature"] != "":
		s.Connection = string(p.ConnectionString)
	case p.AccountKey != "":
		s.Connection = strings.TrimSuffix(cmp.Or(string(p.ConnectionString), "AccountName="+s.Account), ";") + ";AccountKey=" + string(p.AccountKey)
	case endpoint.RawQuery != "":
		s.Connection = "BlobEndpoint=" + endpoint.Scheme + "://" + endpoint.Host + ";SharedAccessSignature=" + endpoint.RawQuery
	}
	return s
}
