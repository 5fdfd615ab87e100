package remote

import (
	"cmp"
	"errors"
	"fmt"
	"net"
	"regexp"
	"strconv"
	"strings"
)

// Address is what a JDBC URL says about a server and the session to open there.
type Address struct {
	HostPort, Database string
	User, Password     string
	// HTTPPath is set if the transport is HTTP.
	HTTPPath string
	// NoSASL is set for a binary transport that has no login.
	NoSASL bool
	TLS    bool
	// Authorities names a PEM file to trust in place of the system's authorities.
	Authorities         string
	Settings, Variables map[string]string
}

const scheme = "jdbc:hive2://"

var (
	errKerberos  = errors.New("logins with Kerberos are not supported; use an endpoint that takes a user and password, such as a Knox gateway")
	errDiscovery = errors.New("discovery through ZooKeeper is not supported; name one server, as jdbc:hive2://HOST:PORT")

	endpoint = regexp.MustCompile(`^([\w.-]+|\[[\da-fA-F:.]+\])(?::(\d{1,5}))?(?:/(\w*))?$`)
	// A password may hold the characters that end a parameter, so all that follows one is suspect.
	urlPassword = regexp.MustCompile(`(?i)(password|pwd)=|@`)
)

// HoldsPassword reports whether a URL may hold a password.
func HoldsPassword(url string) bool { return urlPassword.MatchString(url) }

// ParseURL reads jdbc:hive2://HOST:PORT/DATABASE;KEY=VALUE;...?SETTINGS#VARIABLES. No error repeats a password.
func ParseURL(url string) (*Address, error) {
	rest, ok := strings.CutPrefix(url, scheme)
	rest, variables, _ := strings.Cut(rest, "#")
	rest, settings, _ := strings.Cut(rest, "?")
	server, parameters, _ := strings.Cut(rest, ";")
	if strings.Contains(strings.ToLower(parameters), "zookeeper") || ok && strings.Contains(server, ",") {
		return nil, errDiscovery
	}
	m := endpoint.FindStringSubmatch(server)
	if !ok || m == nil {
		return nil, errors.New("expected jdbc:hive2://HOST[:PORT][/DATABASE][;KEY=VALUE...]")
	}
	a := &Address{HostPort: m[1] + ":" + cmp.Or(m[2], "10000"), Database: m[3], Settings: map[string]string{}, Variables: map[string]string{}}
	session := map[string]string{}
	if !readPairs(parameters, session) || !readPairs(settings, a.Settings) || !readPairs(variables, a.Variables) {
		return nil, errors.New("each parameter of the URL must be KEY=VALUE; give a password that holds ; ? or # apart from the URL")
	}
	var http bool
	var path string
	for key, value := range session {
		valid := true
		switch lower := strings.ToLower(value); strings.ToLower(key) {
		case "user":
			a.User = value
		case "password":
			a.Password = value
		case "ssl":
			a.TLS, valid = lower == "true", lower == "true" || lower == "false"
		case "sslca":
			a.Authorities = value
		case "transportmode":
			http, valid = lower == "http", lower == "http" || lower == "binary"
		case "httppath":
			path = value
		case "auth":
			if strings.HasPrefix(lower, "kerberos") {
				return nil, errKerberos
			}
			a.NoSASL, valid = lower == "nosasl", lower == "nosasl" || lower == "none" || lower == "ldap" || lower == "custom" || lower == "pam"
		case "principal", "kerberosauthtype":
			return nil, errKerberos
		case "ssltruststore", "truststorepassword":
			return nil, errors.New("a Java trust store cannot be read; export its certificates as PEM, and name that file with sslCa")
		case "fetchsize", "retries", "sockettimeout", "cookieauth", "cookiename", "applicationname":
		default:
			valid = false
		}
		if !valid && HoldsPassword(url) {
			return nil, errors.New("a parameter of the URL is not supported; leave the password out of the URL to see which")
		} else if !valid {
			return nil, fmt.Errorf("the parameter %s=%s is not supported", key, value)
		}
	}
	if http {
		a.HTTPPath = "/" + strings.TrimPrefix(cmp.Or(path, "cliservice"), "/")
	}
	a.TLS = a.TLS || a.Authorities != ""
	return a, nil
}

func readPairs(list string, into map[string]string) bool {
	for pair := range strings.SplitSeq(list, ";") {
		if key, value, ok := strings.Cut(pair, "="); ok {
			into[key] = value
		} else if pair != "" {
			return false
		}
	}
	return true
}

// SiteAddress returns the server that the settings of a hive-site.xml describe, or nil if they name no host.
func SiteAddress(site map[string]string) (*Address, error) {
	setting := func(key string) string { return site["hive.server2."+key] }
	host := setting("thrift.bind.host")
	switch {
	case strings.EqualFold(setting("authentication"), "kerberos"):
		return nil, errKerberos
	case host != "" && !net.ParseIP(host).IsUnspecified():
	case strings.EqualFold(setting("support.dynamic.service.discovery"), "true"):
		return nil, errDiscovery
	default:
		return nil, nil
	}
	port, parameters := cmp.Or(setting("thrift.port"), "10000"), ";ssl="+strconv.FormatBool(strings.EqualFold(setting("use.SSL"), "true"))
	if strings.EqualFold(setting("transport.mode"), "http") {
		port, parameters = cmp.Or(setting("thrift.http.port"), "10001"), parameters+";transportMode=http;httpPath="+setting("thrift.http.path")
	}
	return ParseURL(scheme + net.JoinHostPort(host, port) + "/" + parameters + ";auth=" + cmp.Or(setting("authentication"), "none"))
}
