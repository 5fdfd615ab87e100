//go:build stores

package main

import (
	"os"
	"strings"
	"testing"

	"github.com/sqimport/sqimport/internal/storage"
	"github.com/sqimport/sqimport/internal/storage/remote"
	"github.com/sqimport/sqimport/internal/testdb/teststore"
)

func TestActivityScriptOnALinkedStore(t *testing.T) {
	store, s := teststore.New(t, "azure"), offline(t)
	l := lake{s, remote.New(&remote.Settings{}), store.Root}
	l.put("etl/a.hql", "SELECT 'from the store'")
	container, _, _ := strings.Cut(strings.TrimPrefix(store.Root, "wasbs://"), "@")
	connection := os.Getenv("AZURE_STORAGE_CONNECTION_STRING")
	s.write("linkedService/Lake.json", `{"name": "Lake", "properties": {"type": "AzureBlobStorage", "typeProperties": {"connectionString": {"type": "SecureString", "value": "`+connection+`"}}}}`)
	s.write("pipeline/a.json", `{"name": "A", "type": "HDInsightHive", "typeProperties": {"scriptLinkedService": {"referenceName": "Lake"},
		"scriptPath": "`+container+`\\etl\\a.hql", "getDebugInfo": "Always"}}`)
	// Only the linked service has the right key.
	t.Setenv("AZURE_STORAGE_CONNECTION_STRING", strings.Replace(connection, "AccountKey=", "AccountKey=AAAA", 1))
	if got := s.ok("run-hql --warehouse-dir @wh --activity @pipeline/a.json").stdout; got != "from the store\n" {
		t.Errorf("printed %q", got)
	}
	logs := l.names("logs")
	if len(logs) != 1 {
		t.Fatalf("logs %q", logs)
	}
	log, err := storage.ReadText(l.fs, storage.Join(store.Root, "logs", logs[0]))
	if err != nil || !strings.Contains(log, "succeeded in") || strings.Contains(log, "AccountKey") {
		t.Errorf("%v: %s", err, log)
	}
}
