// Package mysqldb connects to MySQL and MariaDB, describes their tables, and streams rows into batches.
package mysqldb

import (
	"errors"
	"fmt"
	"maps"
	"net"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"
)

// ZeroDates says what becomes of the date 0000-00-00.
type ZeroDates uint8

// Connector/J's values of zeroDateTimeBehavior.
const (
	ZeroToNull ZeroDates = iota
	ZeroRound
	ZeroFails
)

// Config says how to reach a server.
type Config struct {
	Addr     string // host:port
	Database string // may be empty
	User     string
	Password string

	TLS            TLS
	NoKeyRetrieval bool // never send a password under a public key that the server just handed us
	NoPipeline     bool // never send a command before the last one is answered
	ConnectTimeout time.Duration
	SocketTimeout  time.Duration
	// SessionVariables is the body of a SET statement, run after our own settings.
	SessionVariables string

	TinyIntAsNumber bool
	ZeroDates       ZeroDates
	// Ignored lists the URL's parameters that mean nothing to us.
	Ignored []string
}

const urlForm = "jdbc:mysql://HOST[:PORT]/DATABASE"

// ParseURL reads a JDBC URL. Its own parameters win over properties. No error quotes the URL, which may hold a password.
func ParseURL(jdbc string, properties map[string]string) (*Config, error) {
	scheme, rest, _ := strings.Cut(strings.TrimSpace(jdbc), "://")
	switch scheme = strings.TrimPrefix(strings.ToLower(scheme), "jdbc:"); {
	case strings.HasPrefix(scheme, "mysql:") || strings.HasPrefix(scheme, "mariadb:"):
		return nil, errSeveralHosts
	case scheme != "mysql" && scheme != "mariadb":
		return nil, errors.New("--connect must have the form " + urlForm + "; only MySQL and MariaDB are supported")
	}
	rest, query, _ := strings.Cut(rest, "?")
	authority, database, _ := strings.Cut(rest, "/")
	c := &Config{Database: unescape(database), ConnectTimeout: 10 * time.Second}
	if at := strings.LastIndexByte(authority, '@'); at >= 0 {
		user, password, _ := strings.Cut(authority[:at], ":")
		c.User, c.Password, authority = unescape(user), unescape(password), authority[at+1:]
	}
	if err := c.setAddr(authority); err != nil {
		return nil, err
	}
	params := map[string]string{}
	maps.Copy(params, properties)
	for pair := range strings.SplitSeq(query, "&") {
		if key, value, _ := strings.Cut(pair, "="); key != "" {
			params[key] = unescape(value)
		}
	}
	var legacy legacyTLS
	for _, key := range slices.Sorted(maps.Keys(params)) {
		if err := c.set(key, params[key], &legacy); err != nil {
			return nil, fmt.Errorf("connection parameter %s: %w", key, err)
		}
	}
	c.TLS.settle(legacy)
	return c, nil
}

var errSeveralHosts = errors.New("--connect names several hosts, and one snapshot needs one server; use " + urlForm)

// unescape decodes %XX. As in Connector/J 5, a stray percent sign is itself.
func unescape(s string) string {
	if decoded, err := url.PathUnescape(s); err == nil {
		return decoded
	}
	return s
}

func (c *Config) setAddr(authority string) error {
	if strings.ContainsAny(authority, ",(") {
		return errSeveralHosts
	}
	host, port, err := net.SplitHostPort(authority)
	if err != nil {
		host, port = strings.Trim(authority, "[]"), "3306"
	}
	if n, err := strconv.ParseUint(port, 10, 16); err != nil || n == 0 || strings.Contains(host, ":") && net.ParseIP(host) == nil {
		return errors.New("--connect has no valid port; the form is " + urlForm)
	}
	if host == "" {
		host = "localhost"
	}
	c.Addr = net.JoinHostPort(host, port)
	return nil
}

// tuning holds the parameters, in lower case, that only tune the Java driver.
var tuning = strings.Fields(`useunicode characterencoding autoreconnect usecompression usecursorfetch defaultfetchsize
	donttrackopenresources yearisdatetype rewritebatchedstatements servertimezone connectiontimezone`)

func (c *Config) set(key, value string, legacy *legacyTLS) (err error) {
	var on bool
	switch name := strings.ToLower(key); name {
	case "user":
		c.User = value
	case "password":
		c.Password = value
	case "tinyint1isbit":
		on, err = parseBool(value)
		c.TinyIntAsNumber = !on
	case "allowpublickeyretrieval":
		on, err = parseBool(value)
		c.NoKeyRetrieval = !on
	case "disablepipeline":
		c.NoPipeline, err = parseBool(value)
	case "zerodatetimebehavior":
		i := slices.Index([]string{"converttonull", "round", "exception"}, strings.ReplaceAll(strings.ToLower(value), "_", ""))
		if i < 0 {
			return fmt.Errorf("%q is not CONVERT_TO_NULL, ROUND or EXCEPTION", value)
		}
		c.ZeroDates = ZeroDates(i)
	case "connecttimeout":
		c.ConnectTimeout, err = parseMillis(value)
	case "sockettimeout":
		c.SocketTimeout, err = parseMillis(value)
	case "sessionvariables":
		c.SessionVariables = value
	case "usessl":
		on, err = parseBool(value)
		legacy.off = !on
	case "requiressl":
		legacy.required, err = parseBool(value)
	case "verifyservercertificate":
		legacy.verified, err = parseBool(value)
	case "sslmode":
		c.TLS.Mode, err = parseTLSMode(value)
	case "sslca", "serversslcert":
		c.TLS.CAFile = value
	case "sslcert":
		c.TLS.CertFile = value
	case "sslkey":
		c.TLS.KeyFile = value
	default:
		if strings.Contains(name, "keystore") || strings.Contains(name, "truststore") {
			return errors.New("a Java key store cannot be read; give PEM files as sslCa, sslCert and sslKey")
		}
		if !slices.Contains(tuning, name) {
			c.Ignored = append(c.Ignored, key)
		}
	}
	return err
}

func parseBool(value string) (bool, error) {
	switch strings.ToLower(value) {
	case "true", "yes", "1":
		return true, nil
	case "false", "no", "0":
		return false, nil
	}
	return false, fmt.Errorf("%q is not true or false", value)
}

func parseMillis(value string) (time.Duration, error) {
	n, err := strconv.ParseUint(value, 10, 32)
	if err != nil {
		return 0, fmt.Errorf("%q is not a number of milliseconds", value)
	}
	return time.Duration(n) * time.Millisecond, nil
}

// WithoutPasswords returns a JDBC URL less the passwords in it, and whether it had any.
func WithoutPasswords(jdbc string) (string, bool) {
	base, query, _ := strings.Cut(jdbc, "?")
	found := false
	if scheme, rest, ok := strings.Cut(base, "://"); ok {
		authority, _, _ := strings.Cut(rest, "/")
		if at := strings.LastIndexByte(authority, '@'); at >= 0 {
			var user string
			user, _, found = strings.Cut(authority[:at], ":")
			base = scheme + "://" + user + rest[at:]
		}
	}
	params := slices.DeleteFunc(strings.Split(query, "&"), func(pair string) bool {
		key, _, _ := strings.Cut(pair, "=")
		secret := strings.Contains(strings.ToLower(key), "password")
		found = found || secret
		return secret || pair == ""
	})
	if len(params) > 0 {
		base += "?" + strings.Join(params, "&")
	}
	return base, found
}
