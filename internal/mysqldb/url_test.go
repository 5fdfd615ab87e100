package mysqldb

import (
	"fmt"
	"strings"
	"testing"
)

func TestParseURL(t *testing.T) {
	for url, want := range map[string]string{
		"jdbc:mysql://db/shop":                                         "db:3306 shop : PREFERRED []",
		"JDBC:MariaDB://[::1]:33/a%20b?user=u&password=p%26%":          "[::1]:33 a b u:p%26% PREFERRED []",
		"jdbc:mysql://u:p%40@db:1?useSSL=false":                        "db:1  u:p@ DISABLED []",
		"jdbc:mysql:///shop?useSSL=true&requireSSL=true":               "localhost:3306 shop : REQUIRED []",
		"jdbc:mysql://db/shop?useSSL=false&sslMode=verify_identity":    "db:3306 shop : VERIFY_IDENTITY []",
		"jdbc:mysql://db/shop?useUnicode=true&autoDeserialize=false&":  "db:3306 shop : PREFERRED [autoDeserialize]",
		"jdbc:postgresql://db/shop?password=secret":                    "only MySQL and MariaDB",
		"jdbc:mysql://a,b/shop":                                        "several hosts",
		"jdbc:mysql:replication://a/shop":                              "several hosts",
		"jdbc:mysql://u:secret/shop":                                   "no valid port",
		"jdbc:mysql://db/shop?trustCertificateKeyStorePassword=secret": "give PEM files",
		"jdbc:mysql://db/shop?sslMode=maybe":                           `sslMode: "maybe" is not`,
		"jdbc:mysql://db/shop?socketTimeout=1s":                        "not a number of milliseconds",
	} {
		c, err := ParseURL(url, nil)
		if err != nil {
			if !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "secret") {
				t.Errorf("%s: %v", url, err)
			}
		} else if got := fmt.Sprintf("%s %s %s:%s %s %v", c.Addr, c.Database, c.User, c.Password, c.TLS.Mode, c.Ignored); got != want {
			t.Errorf("%s gives %s", url, got)
		}
	}
}

func TestWithoutPasswords(t *testing.T) {
	if got, found := WithoutPasswords("jdbc:mysql://u:p@db/shop?a=1&Password=q"); got != "jdbc:mysql://u@db/shop?a=1" || !found {
		t.Errorf("got %s, %v", got, found)
	}
}
