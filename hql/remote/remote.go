// Package remote runs statements on HiveServer2 or Spark's Thrift server, and reads and changes their metastore.
//
// It uses gohive's generated Thrift client and not its Connection, which puts the password in HTTP
// errors, overlooks a refused session, and cannot be cancelled while it waits for the server.
package remote

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"strings"
	"time"

	"github.com/apache/thrift/lib/go/thrift"
	hs "github.com/beltran/gohive/hiveserver"

	"github.com/sqimport/sqimport/schema"
)

// stopPatience is how long a server gets to confirm a cancellation or the end of a session. It
// outlasts the five seconds for which one holds back its answer about a running statement.
const stopPatience = 15 * time.Second

// Conn is a session on a server. It runs one statement at a time.
type Conn struct {
	address *Address
	client  *hs.TCLIServiceClient
	session *hs.TSessionHandle
	spark   bool
	version string
	// life is the context of every call. It outlasts the caller's, so that a statement can still be cancelled.
	life   context.Context
	hangUp context.CancelFunc
}

// Open logs in and starts a session in the address's database.
func Open(ctx context.Context, a *Address) (*Conn, error) {
	c := &Conn{address: a}
	c.life, c.hangUp = context.WithCancel(context.WithoutCancel(ctx))
	stop := context.AfterFunc(ctx, c.hangUp)
	err := c.open()
	if stop(); err != nil {
		c.hangUp()
		return nil, cmp.Or(context.Cause(ctx), fmt.Errorf("cannot connect to Hive at %s: %w", a.HostPort, err))
	}
	if a.Database != "" {
		if err := c.Exec(ctx, "USE "+schema.QuoteName(a.Database)); err != nil {
			c.Close()
			return nil, err
		}
	}
	return c, nil
}

func (c *Conn) open() error {
	a := c.address
	// A server that checks no password still refuses an empty one.
	user, password := cmp.Or(a.User, os.Getenv("HADOOP_USER_NAME"), os.Getenv("USER"), "anonymous"), cmp.Or(a.Password, "anonymous")
	transport, err := a.dial(c.life, user, password)
	if err != nil {
		return err
	}
	c.client = hs.NewTCLIServiceClientFactory(transport, thrift.NewTBinaryProtocolFactoryConf(limits()))
	request := &hs.TOpenSessionReq{ClientProtocol: hs.TProtocolVersion_HIVE_CLI_SERVICE_PROTOCOL_V8, Username: &user}
	request.Configuration = map[string]string{"set:hiveconf:hive.resultset.use.unique.column.names": "false"} // the local engine's headers
	for key, value := range a.Settings {
		request.Configuration["set:hiveconf:"+key] = value
	}
	for key, value := range a.Variables {
		request.Configuration["set:hivevar:"+key] = value
	}
	opened, err := checked(c.client.OpenSession(c.life, request))
	if err != nil {
		if strings.HasSuffix(err.Error(), "code: 401") {
			return fmt.Errorf("it refused the login of %s (HTTP 401)", user)
		}
		return err
	}
	c.session = opened.SessionHandle
	name, err := c.info(hs.TGetInfoType_CLI_DBMS_NAME)
	if c.spark = strings.Contains(name, "Spark"); err == nil {
		c.version, err = c.info(hs.TGetInfoType_CLI_DBMS_VER)
	}
	return err
}

func (c *Conn) info(kind hs.TGetInfoType) (string, error) {
	reply, err := checked(c.client.GetInfo(c.life, &hs.TGetInfoReq{SessionHandle: c.session, InfoType: kind}))
	if err != nil {
		return "", err
	}
	return reply.InfoValue.GetStringValue(), nil
}

// String returns the server's host and port.
func (c *Conn) String() string { return c.address.HostPort }

// SharesDisk reports whether the server runs on this machine.
func (c *Conn) SharesDisk() bool {
	host, _, _ := net.SplitHostPort(c.address.HostPort)
	own, _ := os.Hostname()
	return net.ParseIP(host).IsLoopback() || strings.EqualFold(host, "localhost") || strings.EqualFold(host, own)
}

// Close ends the session. One that the server cannot be told about expires there.
func (c *Conn) Close() {
	defer c.hangUp()
	defer time.AfterFunc(stopPatience, c.hangUp).Stop()
	_, _ = c.client.CloseSession(c.life, &hs.TCloseSessionReq{SessionHandle: c.session})
}

// Exec runs a statement and drops its rows.
func (c *Conn) Exec(ctx context.Context, statement string) error {
	return c.Query(ctx, statement, nil)
}

// Query runs a statement, and hands its result to read if it has one. When ctx ends, the statement is stopped on the server.
func (c *Conn) Query(ctx context.Context, statement string, read func(*Rows) error) error {
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	defer context.AfterFunc(ctx, func() { time.AfterFunc(stopPatience, c.hangUp) })()
	started, err := checked(c.client.ExecuteStatement(c.life, &hs.TExecuteStatementReq{SessionHandle: c.session, Statement: statement, RunAsync: true}))
	if err != nil {
		return cmp.Or(context.Cause(ctx), err)
	}
	operation := started.OperationHandle
	if err = c.await(ctx, operation); err == nil && read != nil && operation.HasResultSet {
		err = c.readResult(ctx, operation, read)
	}
	if err != nil && ctx.Err() != nil {
		_, _ = c.client.CancelOperation(c.life, &hs.TCancelOperationReq{OperationHandle: operation}) // it may have ended; closing tells
		err = context.Cause(ctx)
	}
	_, unclosed := checked(c.client.CloseOperation(c.life, &hs.TCloseOperationReq{OperationHandle: operation}))
	if err != nil && unclosed != nil && ctx.Err() != nil {
		return fmt.Errorf("%w; the statement may still be running on %s: %w", err, c, unclosed)
	}
	return err
}

func (c *Conn) await(ctx context.Context, operation *hs.TOperationHandle) error {
	for pause := time.Millisecond; ; pause = min(2*pause, 200*time.Millisecond) {
		reply, err := checked(c.client.GetOperationStatus(c.life, &hs.TGetOperationStatusReq{OperationHandle: operation}))
		if err != nil {
			return err
		}
		switch state := reply.GetOperationState(); state {
		case hs.TOperationState_FINISHED_STATE:
			// A server that compiles in the background does not know this when the statement starts.
			operation.HasResultSet = operation.HasResultSet || reply.GetHasResultSet()
			return nil
		case hs.TOperationState_INITIALIZED_STATE, hs.TOperationState_PENDING_STATE, hs.TOperationState_RUNNING_STATE:
		default:
			return serverError(cmp.Or(reply.GetErrorMessage(), "the server ended the statement as "+strings.TrimSuffix(state.String(), "_STATE")))
		}
		select {
		case <-ctx.Done():
			return context.Cause(ctx)
		case <-time.After(pause):
		}
	}
}

// checked turns a reply that reports a failure into an error.
func checked[R interface{ GetStatus() *hs.TStatus }](reply R, err error) (R, error) {
	if err != nil {
		return reply, fmt.Errorf("the connection failed: %w", err)
	}
	if status := reply.GetStatus(); status.StatusCode > hs.TStatusCode_STILL_EXECUTING_STATUS {
		return reply, serverError(cmp.Or(status.GetErrorMessage(), status.StatusCode.String()))
	}
	return reply, nil
}

// serverError keeps a server's words, less Java's stack and the plan or statement that Spark appends.
func serverError(message string) error {
	message, _, _ = strings.Cut(strings.TrimSpace(message), "\n")
	for _, wrapper := range []string{"org.apache.hive.service.cli.HiveSQLException: ", "Error running query: "} {
		message = strings.TrimPrefix(message, wrapper)
	}
	return errors.New(strings.TrimSuffix(message, ";"))
}
