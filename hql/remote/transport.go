package remote

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"encoding/base64"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math"
	"net"
	"net/http"
	"net/http/cookiejar"
	"os"
	"time"

	"github.com/apache/thrift/lib/go/thrift"
)

// loginPatience bounds the wait for a connection and its login.
const loginPatience = 30 * time.Second

// limits lets a page of wide rows through, which Thrift's defaults would not.
func limits() *thrift.TConfiguration {
	return &thrift.TConfiguration{MaxMessageSize: math.MaxInt32, MaxFrameSize: math.MaxInt32}
}

// dial returns a transport that has logged in, and that fails whatever it is doing when life ends.
func (a *Address) dial(life context.Context, user, password string) (thrift.TTransport, error) {
	config, err := a.tlsConfig()
	if err != nil {
		return nil, err
	}
	if a.HTTPPath != "" {
		return a.overHTTP(life, config, user, password)
	}
	conn, err := (&net.Dialer{Timeout: loginPatience}).DialContext(life, "tcp", a.HostPort)
	if err != nil {
		return nil, err
	}
	raw := conn
	context.AfterFunc(life, func() { _ = raw.Close() })
	if config != nil {
		conn = tls.Client(conn, config)
	}
	stream := thrift.NewStreamTransportRW(conn)
	if a.NoSASL {
		return stream, nil
	}
	defer time.AfterFunc(loginPatience, func() { _ = raw.Close() }).Stop()
	return thrift.NewTFramedTransportConf(stream, limits()), logIn(conn, user, password)
}

func (a *Address) tlsConfig() (*tls.Config, error) {
	if !a.TLS {
		return nil, nil
	}
	host, _, err := net.SplitHostPort(a.HostPort)
	config := &tls.Config{ServerName: host}
	if err != nil || a.Authorities == "" {
		return config, err
	}
	pem, err := os.ReadFile(a.Authorities)
	if config.RootCAs = x509.NewCertPool(); err == nil && !config.RootCAs.AppendCertsFromPEM(pem) {
		err = fmt.Errorf("%s holds no PEM certificate", a.Authorities)
	}
	return config, err
}

// logIn does SASL's PLAIN exchange, after which each message is a Thrift frame.
func logIn(conn io.ReadWriter, user, password string) error {
	const start, proceed, refused, complete = 1, 2, 3, 5
	message := func(dst []byte, status byte, body string) []byte {
		return append(binary.BigEndian.AppendUint32(append(dst, status), uint32(len(body))), body...)
	}
	if _, err := conn.Write(message(message(nil, start, "PLAIN"), proceed, "\x00"+user+"\x00"+password)); err != nil {
		return err
	}
	var header [5]byte
	_, err := io.ReadFull(conn, header[:])
	size := binary.BigEndian.Uint32(header[1:])
	if err != nil || header[0] < refused || header[0] > complete || size > 1<<16 {
		return errors.New("it does not answer a login; check the URL's port, ssl, transportMode and auth")
	}
	reason := make([]byte, size)
	if _, err := io.ReadFull(conn, reason); err != nil || header[0] == complete {
		return err
	}
	if string(reason) == "Unsupported mechanism type PLAIN" {
		return errKerberos
	}
	return fmt.Errorf("it refused the login of %s: %s", user, reason)
}

func (a *Address) overHTTP(life context.Context, config *tls.Config, user, password string) (thrift.TTransport, error) {
	jar, err := cookiejar.New(nil)
	if err != nil {
		return nil, err
	}
	pool := &http.Transport{TLSClientConfig: config, TLSHandshakeTimeout: loginPatience, DialContext: (&net.Dialer{Timeout: loginPatience}).DialContext}
	context.AfterFunc(life, pool.CloseIdleConnections)
	// A redirect could lead the password away from TLS.
	client := &http.Client{Transport: pool, Jar: jar, CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}
	url := "http://" + a.HostPort + a.HTTPPath
	if config != nil {
		url = "https://" + a.HostPort + a.HTTPPath
	}
	transport, err := thrift.NewTHttpClientWithOptions(url, thrift.THttpClientOptions{Client: client})
	if over, ok := transport.(*thrift.THttpClient); ok {
		over.SetHeader("Authorization", "Basic "+base64.StdEncoding.EncodeToString([]byte(user+":"+password)))
		over.SetHeader("X-XSRF-HEADER", "true")
	}
	return transport, err
}
