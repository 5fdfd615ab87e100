package mysqldb

import (
	"context"
	"crypto/rand"
	"crypto/rsa"
	"database/sql"
	"fmt"
	"math/big"
	"net"
	"sync"
	"time"

	"github.com/go-sql-driver/mysql"
)

// DB makes connections to one server. Always call Close: it also stops what they left running there.
type DB struct {
	Config *Config
	pool   *sql.DB

	mu    sync.Mutex
	conns []*Conn
}

// Open checks the configuration. It does not connect.
func Open(c *Config) (*DB, error) {
	host, _, _ := net.SplitHostPort(c.Addr)
	tlsConfig, err := c.TLS.config(host)
	if err != nil {
		return nil, err
	}
	d := mysql.NewConfig()
	d.Net, d.Addr, d.DBName, d.User, d.Passwd = "tcp", c.Addr, c.Database, c.User, c.Password
	d.TLS, d.AllowFallbackToPlaintext = tlsConfig, c.TLS.Mode == TLSPreferred
	// PAM, LDAP and cloud logins send the password itself, which only a connection that must have TLS may carry.
	d.AllowCleartextPasswords = tlsConfig != nil && !d.AllowFallbackToPlaintext
	d.ReadTimeout, d.WriteTimeout = c.SocketTimeout, c.SocketTimeout
	d.MaxAllowedPacket = 1 << 30 // the server enforces its own limit
	d.DialFunc = dialGreeted
	d.Logger = &mysql.NopLogger{}
	d.ConnectionAttributes = "program_name:sqimport"
	if c.NoKeyRetrieval {
		// With a key pinned the driver asks for none, and with this one it cannot encrypt.
		d.ServerPubKey = "sqimport-none"
		mysql.RegisterServerPubKey(d.ServerPubKey, &rsa.PublicKey{N: big.NewInt(0)})
	}
	connector, err := mysql.NewConnector(d)
	if err != nil {
		return nil, err
	}
	pool := sql.OpenDB(connector)
	pool.SetMaxIdleConns(0) // a closed Conn must take its transaction and locks with it
	return &DB{Config: c, pool: pool}, nil
}

// Connect opens a connection in UTF-8 that no timeout or row limit of the server's cuts short.
func (db *DB) Connect(ctx context.Context) (*Conn, error) {
	c, err := db.dial(ctx)
	if err != nil {
		return nil, err
	}
	db.mu.Lock()
	db.conns = append(db.conns, c)
	db.mu.Unlock()
	if err := c.setUp(ctx); err != nil {
		c.Close()
		return nil, err
	}
	return c, nil
}

func (db *DB) dial(ctx context.Context) (*Conn, error) {
	if timeout := db.Config.ConnectTimeout; timeout > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, timeout)
		defer cancel()
	}
	c := &Conn{config: db.Config, tag: "sqimport-" + rand.Text()}
	var err error
	if c.SQL, err = db.pool.Conn(context.WithValue(ctx, sessionKey{}, &c.greeting)); err != nil {
		return nil, db.Config.explainLogin(err)
	}
	return c, nil
}

// killPatience bounds how long Close spends on a server that may be gone.
const killPatience = 700 * time.Millisecond

// Close closes every connection. The server does not notice a closed socket while a statement
// sorts or waits, so the sessions that were cut off in mid-statement are killed.
func (db *DB) Close() {
	var interrupted []*Conn
	for _, c := range db.conns {
		if c.interrupted() {
			interrupted = append(interrupted, c)
		}
		c.Close()
	}
	if len(interrupted) > 0 {
		ctx, cancel := context.WithTimeout(context.Background(), killPatience)
		defer cancel()
		if killer, err := db.dial(ctx); err == nil {
			for _, c := range interrupted {
				killer.Kill(ctx, c)
			}
			killer.Close()
		}
	}
	_ = db.pool.Close()
}

// Kill ends victim's session, if that is still alive on c's server. It finds the session by its
// named lock: after a restart, or behind a load balancer, the same number belongs to someone else.
func (c *Conn) Kill(ctx context.Context, victim *Conn) {
	var id sql.NullInt64
	if c.SQL.QueryRowContext(ctx, "SELECT IS_USED_LOCK('"+victim.tag+"') LIMIT 1").Scan(&id) == nil && id.Valid {
		_ = c.Exec(ctx, fmt.Sprintf("KILL %d", id.Int64)) // it may have ended by itself meanwhile
	}
}
