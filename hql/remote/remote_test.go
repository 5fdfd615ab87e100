package remote

import (
	"context"
	"crypto/tls"
	"encoding/pem"
	"errors"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/apache/thrift/lib/go/thrift"
	hs "github.com/beltran/gohive/hiveserver"

	"github.com/sqimport/sqimport/schema"
)

// fakeHive answers each statement in results with that text: a page to a line, a column to each |, and ~ for NULL.
// "wait" never ends, and any other statement has no result.
type fakeHive struct {
	hs.TCLIService
	results    map[string]string
	statements []string
	pages      []string
}

var fine = &hs.TStatus{}

func (*fakeHive) OpenSession(context.Context, *hs.TOpenSessionReq) (*hs.TOpenSessionResp, error) {
	return &hs.TOpenSessionResp{Status: fine, SessionHandle: &hs.TSessionHandle{SessionId: &hs.THandleIdentifier{}}}, nil
}

func (*fakeHive) CloseSession(context.Context, *hs.TCloseSessionReq) (*hs.TCloseSessionResp, error) {
	return &hs.TCloseSessionResp{Status: fine}, nil
}

func (*fakeHive) GetInfo(context.Context, *hs.TGetInfoReq) (*hs.TGetInfoResp, error) {
	return &hs.TGetInfoResp{Status: fine, InfoValue: &hs.TGetInfoValue{StringValue: new("Apache Hive")}}, nil
}

func (f *fakeHive) ExecuteStatement(_ context.Context, r *hs.TExecuteStatementReq) (*hs.TExecuteStatementResp, error) {
	text := f.results[r.Statement]
	f.statements, f.pages = append(f.statements, r.Statement), strings.Split(text, "\n")
	return &hs.TExecuteStatementResp{Status: fine, OperationHandle: &hs.TOperationHandle{OperationId: &hs.THandleIdentifier{}}}, nil
}

func (f *fakeHive) GetOperationStatus(context.Context, *hs.TGetOperationStatusReq) (*hs.TGetOperationStatusResp, error) {
	state := hs.TOperationState_FINISHED_STATE
	if f.statements[len(f.statements)-1] == "wait" {
		state = hs.TOperationState_RUNNING_STATE
	}
	_, known := f.results[f.statements[len(f.statements)-1]] // only now, as when Hive compiles in the background
	return &hs.TGetOperationStatusResp{Status: fine, OperationState: &state, HasResultSet: &known}, nil
}

func (f *fakeHive) CancelOperation(context.Context, *hs.TCancelOperationReq) (*hs.TCancelOperationResp, error) {
	f.statements = append(f.statements, "cancelled")
	return &hs.TCancelOperationResp{Status: fine}, nil
}

func (*fakeHive) CloseOperation(context.Context, *hs.TCloseOperationReq) (*hs.TCloseOperationResp, error) {
	return &hs.TCloseOperationResp{Status: fine}, nil
}

func (f *fakeHive) GetResultSetMetadata(context.Context, *hs.TGetResultSetMetadataReq) (*hs.TGetResultSetMetadataResp, error) {
	columns := slices.Repeat([]*hs.TColumnDesc{{TypeDesc: &hs.TTypeDesc{}}}, strings.Count(f.pages[0], "|")+1)
	return &hs.TGetResultSetMetadataResp{Status: fine, Schema: &hs.TTableSchema{Columns: columns}}, nil
}

func (f *fakeHive) FetchResults(context.Context, *hs.TFetchResultsReq) (*hs.TFetchResultsResp, error) {
	page := &hs.TRowSet{}
	if len(f.pages) > 0 {
		for cell := range strings.SplitSeq(f.pages[0], "|") {
			column := &hs.TStringColumn{Values: []string{cell}}
			if cell == "~" {
				column.Nulls = []byte{1}
			}
			page.Columns = append(page.Columns, &hs.TColumn{StringVal: column})
		}
		f.pages = f.pages[1:]
	}
	return &hs.TFetchResultsResp{Status: fine, Results: page}, nil
}

const secret = "s3 cr@t+"

// serve starts f behind TLS, and returns its URL for each transport and the file of its authority.
func (f *fakeHive) serve(t *testing.T) (urls []string, authority string) {
	processor, protocols := hs.NewTCLIServiceProcessor(f), thrift.NewTBinaryProtocolFactoryConf(nil)
	web := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if user, password, _ := r.BasicAuth(); user != "etl" || password != secret || r.URL.Path != "/gate/hive" {
			w.WriteHeader(http.StatusUnauthorized)
			return
		}
		thrift.NewThriftHandlerFunc(processor, protocols, protocols)(w, r)
	}))
	web.Config.ErrorLog = log.New(io.Discard, "", 0)
	web.StartTLS()
	t.Cleanup(web.Close)
	listener, err := tls.Listen("tcp", "127.0.0.1:0", web.TLS)
	check(t, err)
	t.Cleanup(func() { _ = listener.Close() })
	go func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			login := make([]byte, 100)
			n, _ := conn.Read(login)
			if strings.HasSuffix(string(login[:n]), "\x00etl\x00"+secret) {
				_, _ = io.WriteString(conn, "\x05\x00\x00\x00\x00")
				protocol := protocols.GetProtocol(thrift.NewTFramedTransportConf(thrift.NewStreamTransportRW(conn), nil))
				for more := true; more; {
					more, _ = processor.Process(context.Background(), protocol, protocol)
				}
			} else {
				_, _ = io.WriteString(conn, "\x03\x00\x00\x00\x02no")
			}
			_ = conn.Close()
		}
	}()
	authority = filepath.Join(t.TempDir(), "ca.pem")
	check(t, os.WriteFile(authority, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: web.Certificate().Raw}), 0o600))
	return []string{scheme + listener.Addr().String() + "/;ssl=true", scheme + web.Listener.Addr().String() + "/;ssl=true;transportMode=http;httpPath=gate/hive"}, authority
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func connect(t *testing.T, url, password string) (*Conn, error) {
	a, err := ParseURL(url + ";user=etl;password=" + password)
	check(t, err)
	return Open(t.Context(), a)
}

func TestEachTransport(t *testing.T) {
	for i := range 2 {
		f := &fakeHive{results: map[string]string{"rows": "a|~\n|b"}}
		urls, authority := f.serve(t)
		url := urls[i] + ";sslCa=" + authority
		for _, bad := range [][3]string{{urls[i], secret, "unknown authority"}, {url, "wrong-one", "refused the login of etl"}} {
			if _, err := connect(t, bad[0], bad[1]); err == nil || !strings.Contains(err.Error(), bad[2]) || strings.Contains(err.Error(), bad[1]) {
				t.Errorf("%s: %v", bad[0], err)
			}
		}
		c, err := connect(t, url, secret)
		check(t, err)
		got := ""
		check(t, c.Query(t.Context(), "rows", func(r *Rows) error {
			return r.Each(func(cells [][]byte) error {
				got += fmt.Sprintf("%q %v %v;", cells, cells[0] == nil, cells[1] == nil)
				return nil
			})
		}))
		if want := `["a" ""] false true;["" "b"] false false;`; got != want {
			t.Errorf("%s: got %s, want %s", url, got, want)
		}
		ctx, cancel := context.WithTimeout(t.Context(), 300*time.Millisecond)
		if err := c.Exec(ctx, "wait"); !errors.Is(err, context.DeadlineExceeded) || !slices.Equal(f.statements, []string{"rows", "wait", "cancelled"}) {
			t.Errorf("%s: %v after %q", url, err, f.statements)
		}
		cancel()
		c.Close()
	}
}

func TestHiveMetastore(t *testing.T) {
	const ddl = "CREATE TABLE `d.t`(\n  `a` decimal(5,2))\nPARTITIONED BY ( \n  `day` string)\nROW FORMAT SERDE \n  '" + schema.TextSerDe + "' \n" +
		"WITH SERDEPROPERTIES ( \n  'field.delim'='\\t', \n  'serialization.format'='\\t') \nSTORED AS INPUTFORMAT \n  'org.apache.hadoop.mapred.TextInputFormat' \n" +
		"OUTPUTFORMAT \n  'org.apache.hadoop.hive.ql.io.HiveIgnoreKeyTextOutputFormat'\nLOCATION\n  'hdfs://lake/t'\nTBLPROPERTIES (\n  'transactional'='false')"
	const partition = "`d`.`t` PARTITION (`day`='mon')"
	f := &fakeHive{results: map[string]string{
		"SHOW TABLES IN `d` LIKE 't'": "t", "SHOW CREATE TABLE `d`.`t`": ddl,
		"SHOW TABLES IN `d` LIKE 'u'": "u", "SHOW CREATE TABLE `d`.`u`": strings.Replace(ddl, "false", "true", 1),
		"DESCRIBE FORMATTED " + partition: "# Detailed Partition Information|~|~\nLocation:   |hdfs://lake/t/day=mon  |~\n|COLUMN_STATS_ACCURATE|{\\\"BASIC_STATS\\\":\\\"true\\\"}",
	}}
	urls, authority := f.serve(t)
	c, err := connect(t, urls[0]+";sslCa="+authority, secret)
	check(t, err)
	defer c.Close()
	if _, err := c.Table(t.Context(), "d", "u"); err == nil || !strings.Contains(err.Error(), "it is transactional") {
		t.Error(err)
	}
	table, err := c.Table(t.Context(), "d", "t")
	check(t, err)
	location, err := c.Expect(t.Context(), table, []string{"mon"})
	check(t, err)
	got := fmt.Sprintf("%s %q %s %s; %s", table.Columns[0].Type.DDL(), table.Layout.Dialect.Field, table.Location, location, f.statements[len(f.statements)-1])
	if want := `DECIMAL(5,2) "\t" hdfs://lake/t hdfs://lake/t/day=mon; ALTER TABLE ` + partition + " UPDATE STATISTICS SET ('numRows'='-1')"; got != want {
		t.Errorf(" got %s\nwant %s", got, want)
	}
}

func TestAddresses(t *testing.T) {
	for url, want := range map[string]string{
		"jdbc:hive2://h": "&{h:10000     false false  map[] map[]}",
		"jdbc:hive2://[::1]:1/d;auth=noSasl?a=1;b=2#v=3":   "&{[::1]:1 d    true false  map[a:1 b:2] map[v:3]}",
		"jdbc:hive2://h/;transportMode=http;ssl=true":      "&{h:10000    /cliservice false true  map[] map[]}",
		"jdbc:hive2://h/;principal=hive/h@REALM":           errKerberos.Error(),
		"jdbc:hive2://a:1/;serviceDiscoveryMode=zooKeeper": errDiscovery.Error(),
		"jdbc:hive2://h/;ssl=yes":                          "the parameter ssl=yes is not supported",
		"jdbc:hive2://h/;password=a;b=c":                   "a parameter of the URL is not supported; leave the password out of the URL to see which",
		"jdbc:hive2://me:secret@h":                         "expected jdbc:hive2://HOST[:PORT][/DATABASE][;KEY=VALUE...]",
	} {
		a, err := ParseURL(url)
		got := fmt.Sprint(a)
		if err != nil {
			got = err.Error()
		}
		if got != want {
			t.Errorf("%s\n got %s\nwant %s", url, got, want)
		}
	}
}
