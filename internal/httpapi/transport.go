package httpapi

import (
	"context"
	"io"
	"net"
	"net/http"
	"sync"
	"time"
)

// DefaultClient has no overall timeout, since a local model can take minutes.
var DefaultClient = &http.Client{Transport: NewTransport((&net.Dialer{Timeout: 30 * time.Second}).DialContext)}

// NewTransport returns a transport that keeps enough connections for many runs at once.
func NewTransport(dial func(ctx context.Context, network, address string) (net.Conn, error)) *http.Transport {
	return &http.Transport{
		Proxy: http.ProxyFromEnvironment,
		DialContext: func(ctx context.Context, network, address string) (net.Conn, error) {
			conn, err := dial(ctx, network, address)
			if err != nil {
				return nil, err
			}
			return bulkConn{conn}, nil
		},
		ForceAttemptHTTP2:   true,
		TLSHandshakeTimeout: 10 * time.Second,
		IdleConnTimeout:     90 * time.Second,
		MaxIdleConnsPerHost: 1024,
	}
}

// bulkConn sends a body over plain HTTP in few writes, through a reused buffer.
// By itself, net/http allocates 32 KiB for each body and writes that much at a time.
type bulkConn struct{ net.Conn }

var copyBuffers = sync.Pool{New: func() any { return new([256 << 10]byte) }}

func (c bulkConn) ReadFrom(r io.Reader) (int64, error) {
	buffer := copyBuffers.Get().(*[256 << 10]byte)
	defer copyBuffers.Put(buffer)
	return io.CopyBuffer(struct{ io.Writer }{c.Conn}, r, buffer[:]) // hiding the connection's own ReadFrom
}
