package sandbox

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httputil"
	"net/netip"
	"os"
	"syscall"
	"time"

	"golang.org/x/net/netutil"
)

// A Dial makes a command's connections, or refuses them.
type Dial func(ctx context.Context, network, address string) (net.Conn, error)

// A sandbox never shares the node's network. A command that may connect finds a proxy on its own
// loopback: this program runs there first, listens, hands the socket out to Bridle, and ends.
const (
	proxyAddress = "127.0.0.1:3128"
	helperName   = "bridle-sandbox-listener"
	// The helper's descriptors, after that of bubblewrap's --info-fd.
	helperSocket = 4
	runHelper    = "(exec -a " + helperName + " /proc/self/fd/5) || exit; "
)

func init() {
	if os.Args[0] != helperName {
		return
	}
	if err := handOutListener(); err != nil {
		fmt.Fprintln(os.Stderr, "the sandbox's proxy cannot listen:", err)
		os.Exit(1)
	}
	os.Exit(0)
}

func handOutListener() error {
	listener, err := net.ListenTCP("tcp", net.TCPAddrFromAddrPort(netip.MustParseAddrPort(proxyAddress)))
	if err != nil {
		return err
	}
	file, err := listener.File()
	if err != nil {
		return err
	}
	defer file.Close()
	return syscall.Sendmsg(helperSocket, []byte{0}, syscall.UnixRights(int(file.Fd())), nil, 0)
}

func proxyVariables() (variables []string) {
	for _, name := range []string{"http_proxy", "https_proxy", "HTTP_PROXY", "HTTPS_PROXY"} {
		variables = append(variables, name+"=http://"+proxyAddress)
	}
	return variables
}

// openProxy serves a command's proxy until ctx ends. It returns the helper's files, for the caller to pass on and close.
func openProxy(ctx context.Context, dial Dial) ([]*os.File, error) {
	program, err := os.Open("/proc/self/exe")
	if err != nil {
		return nil, err
	}
	syscall.ForkLock.RLock()
	pair, err := syscall.Socketpair(syscall.AF_UNIX, syscall.SOCK_STREAM, 0)
	if err == nil {
		syscall.CloseOnExec(pair[0])
		syscall.CloseOnExec(pair[1])
	}
	syscall.ForkLock.RUnlock()
	if err != nil {
		return nil, errors.Join(err, program.Close())
	}
	go func() {
		listener, err := receiveListener(os.NewFile(uintptr(pair[0]), "socket"))
		if err != nil {
			return // the command has not started, and its output says why
		}
		server := &http.Server{Handler: proxy(dial), ReadHeaderTimeout: time.Minute, BaseContext: func(net.Listener) context.Context { return ctx }}
		context.AfterFunc(ctx, func() { _ = server.Close() })
		_ = server.Serve(netutil.LimitListener(listener, maxConnections))
	}()
	return []*os.File{os.NewFile(uintptr(pair[1]), "socket"), program}, nil
}

// maxConnections keeps a command from using up the node's descriptors.
const maxConnections = 64

func receiveListener(socket *os.File) (net.Listener, error) {
	defer socket.Close()
	conn, err := net.FileConn(socket)
	if err != nil {
		return nil, err
	}
	defer conn.Close()
	control := make([]byte, syscall.CmsgSpace(4))
	_, n, _, _, err := conn.(*net.UnixConn).ReadMsgUnix(make([]byte, 1), control) //nolint:forcetypeassert // it is half of a pair
	if err != nil {
		return nil, err
	}
	messages, err := syscall.ParseSocketControlMessage(control[:n])
	if err != nil || len(messages) == 0 {
		return nil, cmp.Or(err, io.EOF)
	}
	descriptors, err := syscall.ParseUnixRights(&messages[0])
	if err != nil || len(descriptors) == 0 {
		return nil, cmp.Or(err, io.EOF)
	}
	file := os.NewFile(uintptr(descriptors[0]), "listener")
	defer file.Close()
	return net.FileListener(file)
}

// proxy passes on plain requests, and tunnels those that ask to CONNECT.
func proxy(dial Dial) http.HandlerFunc {
	refuse := func(w http.ResponseWriter, _ *http.Request, err error) {
		http.Error(w, "Bridle did not connect: "+err.Error(), http.StatusForbidden)
	}
	plain := &httputil.ReverseProxy{
		Rewrite: func(*httputil.ProxyRequest) {}, ErrorHandler: refuse,
		Transport: &http.Transport{DialContext: dial, DisableKeepAlives: true, DisableCompression: true},
	}
	return func(w http.ResponseWriter, r *http.Request) {
		if r.Method != http.MethodConnect {
			plain.ServeHTTP(w, r)
			return
		}
		far, err := dial(r.Context(), "tcp", r.Host)
		if err != nil {
			refuse(w, r, err)
			return
		}
		defer far.Close()
		near, buffered, err := http.NewResponseController(w).Hijack()
		if err != nil {
			return
		}
		defer near.Close()
		_, _ = io.WriteString(near, "HTTP/1.1 200 OK\r\n\r\n") // a failure shows in the copy
		defer context.AfterFunc(r.Context(), func() { _ = far.Close() })()
		go func() { _, _ = io.Copy(far, buffered); _ = far.Close() }()
		_, _ = io.Copy(near, far)
	}
}
