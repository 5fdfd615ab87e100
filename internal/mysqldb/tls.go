package mysqldb

import (
	"cmp"
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"os"
	"slices"
	"strings"
)

// TLSMode is Connector/J's sslMode.
type TLSMode string

// The modes, weakest first.
const (
	TLSDisabled       TLSMode = "DISABLED"
	TLSPreferred      TLSMode = "PREFERRED"
	TLSRequired       TLSMode = "REQUIRED"
	TLSVerifyCA       TLSMode = "VERIFY_CA"
	TLSVerifyIdentity TLSMode = "VERIFY_IDENTITY"
)

// TLS says how to protect the connection. The files are PEM.
type TLS struct {
	Mode                      TLSMode
	CAFile, CertFile, KeyFile string
}

// legacyTLS holds the parameters that sslMode replaced.
type legacyTLS struct{ off, required, verified bool }

func parseTLSMode(value string) (TLSMode, error) {
	switch mode := TLSMode(strings.ReplaceAll(strings.ToUpper(value), "-", "_")); mode {
	case TLSDisabled, TLSPreferred, TLSRequired, TLSVerifyCA, TLSVerifyIdentity:
		return mode, nil
	case "DISABLE": // these three are MariaDB Connector/J's spellings
		return TLSDisabled, nil
	case "TRUST":
		return TLSRequired, nil
	case "VERIFY_FULL":
		return TLSVerifyIdentity, nil
	}
	return "", fmt.Errorf("%q is not DISABLED, PREFERRED, REQUIRED, VERIFY_CA or VERIFY_IDENTITY", value)
}

// settle chooses the mode if sslMode did not. As in the mysql client, naming a CA asks for verification.
func (t *TLS) settle(legacy legacyTLS) {
	switch {
	case t.Mode != "":
	case legacy.off && !legacy.required:
		t.Mode = TLSDisabled
	case legacy.verified || t.CAFile != "":
		t.Mode = TLSVerifyCA
	case legacy.required:
		t.Mode = TLSRequired
	default:
		t.Mode = TLSPreferred
	}
}

func (t TLS) config(host string) (*tls.Config, error) {
	if t.Mode == TLSDisabled {
		return nil, nil
	}
	c := &tls.Config{ServerName: host, InsecureSkipVerify: t.Mode != TLSVerifyIdentity}
	if t.Mode == TLSPreferred { // old servers offer nothing newer, and this mode would take no TLS at all
		c.MinVersion = tls.VersionTLS10
		for _, suite := range slices.Concat(tls.CipherSuites(), tls.InsecureCipherSuites()) {
			if strings.Contains(suite.Name, "_AES_") || !suite.Insecure {
				c.CipherSuites = append(c.CipherSuites, suite.ID)
			}
		}
	}
	if t.CAFile != "" {
		pem, err := os.ReadFile(t.CAFile)
		if err != nil {
			return nil, fmt.Errorf("sslCa: %w", err)
		}
		if c.RootCAs = x509.NewCertPool(); !c.RootCAs.AppendCertsFromPEM(pem) {
			return nil, fmt.Errorf("sslCa: %s holds no PEM certificate", t.CAFile)
		}
	}
	if t.CertFile != "" {
		cert, err := tls.LoadX509KeyPair(t.CertFile, cmp.Or(t.KeyFile, t.CertFile))
		if err != nil {
			return nil, fmt.Errorf("sslCert and sslKey: %w", err)
		}
		c.Certificates = []tls.Certificate{cert}
	}
	if t.Mode == TLSVerifyCA {
		// crypto/tls checks the chain and the host name together or not at all.
		c.VerifyConnection = func(s tls.ConnectionState) error {
			options := x509.VerifyOptions{Roots: c.RootCAs, Intermediates: x509.NewCertPool()}
			for _, cert := range s.PeerCertificates[1:] {
				options.Intermediates.AddCert(cert)
			}
			if _, err := s.PeerCertificates[0].Verify(options); err != nil {
				return &tls.CertificateVerificationError{UnverifiedCertificates: s.PeerCertificates, Err: err}
			}
			return nil
		}
	}
	return c, nil
}
