package mysqldb

import (
	"context"
	"crypto/tls"
	"database/sql"
	"database/sql/driver"
	"errors"
	"fmt"
	"net"
	"slices"
	"strings"

	"github.com/go-sql-driver/mysql"
)

// The server's error numbers that callers act on.
const (
	ErrDatabaseDenied = 1044
	ErrLoginDenied    = 1045
	ErrNoDatabase     = 1049
	ErrShutdown       = 1053
	ErrNoColumn       = 1054
	ErrSyntax         = 1064
	ErrTableDenied    = 1142
	ErrColumnDenied   = 1143
	ErrNoTable        = 1146
	ErrLockTimeout    = 1205
	ErrDeadlock       = 1213
	ErrPrivilege      = 1227
	ErrOption         = 1290
	ErrInterrupted    = 1317
	ErrBrokenView     = 1356
	ErrTableChanged   = 1412
	ErrNoDefiner      = 1449
	ErrKilled         = 1927
)

// Is reports whether err is one of the server's errors with these numbers.
func Is(err error, numbers ...uint16) bool {
	e, ok := errors.AsType[*mysql.MySQLError](err)
	return ok && slices.Contains(numbers, e.Number)
}

// ErrLost marks a connection that broke in the middle of a result.
var ErrLost = errors.New("lost the connection to the server")

// IsLost reports whether err means that the session is gone, rather than that a statement was wrong.
func IsLost(err error) bool {
	_, network := errors.AsType[*net.OpError](err)
	return network || errors.Is(err, ErrLost) || errors.Is(err, mysql.ErrInvalidConn) || errors.Is(err, driver.ErrBadConn) ||
		errors.Is(err, sql.ErrConnDone) || Is(err, ErrShutdown, ErrKilled, ErrInterrupted)
}

func (c *Config) explainLogin(err error) error {
	_, certificate := errors.AsType[*tls.CertificateVerificationError](err)
	network, unreachable := errors.AsType[*net.OpError](err)
	switch {
	case errors.Is(err, context.Canceled):
		return err
	case Is(err, ErrLoginDenied):
		return fmt.Errorf("cannot log in to %s: %w; check --username, and give the password with -P, --password-file or SQIMPORT_PASSWORD", c.Addr, err)
	case Is(err, ErrNoDatabase, ErrDatabaseDenied):
		return fmt.Errorf("cannot open the database %q: %w; list-databases shows those that this account may use", c.Database, err)
	case certificate:
		return fmt.Errorf("cannot trust %s: %w; name its CA with sslCa=FILE in --connect", c.Addr, err)
	case errors.Is(err, mysql.ErrNoTLS):
		return fmt.Errorf("%s offers no TLS, which sslMode=%s demands", c.Addr, c.TLS.Mode)
	case errors.Is(err, mysql.ErrCleartextPassword):
		return fmt.Errorf("%s asks for the password itself, as PAM and LDAP do; allow that with sslMode=VERIFY_IDENTITY, VERIFY_CA or REQUIRED in --connect", c.Addr)
	case c.TLS.Mode == TLSPreferred && strings.Contains(err.Error(), "tls: "):
		return fmt.Errorf("cannot agree on TLS with %s: %w; if the server's is older than 1.2, sslMode=DISABLED in --connect does without", c.Addr, err)
	case errors.Is(err, context.DeadlineExceeded):
		return fmt.Errorf("no MySQL server answered at %s within %v; check the host and port in --connect", c.Addr, c.ConnectTimeout)
	case unreachable:
		return fmt.Errorf("cannot reach %s: %w; check the host and port in --connect", c.Addr, network.Err)
	case c.NoKeyRetrieval && strings.Contains(err.Error(), "crypto/rsa"):
		return fmt.Errorf("%s needs TLS or its public key for this login; turn TLS on, or set allowPublicKeyRetrieval=true", c.Addr)
	}
	return fmt.Errorf("cannot connect to %s: %w", c.Addr, err)
}
