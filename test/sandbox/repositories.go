package sandbox

import (
	"context"
	"net"
	"net/http"
	"net/http/cgi" //nolint:gosec // It serves only the sandbox's own repositories, on loopback.
	"os/exec"
	"path/filepath"
	"time"

	"github.com/failover-cleanup/failover-cleanup/test/process"
)

// serveRepositories serves the folders git/ and charts/ over HTTP, since a Subscription's Channel cannot be a file.
func (s *Sandbox) serveRepositories() error {
	git, err := exec.LookPath("git")
	if err != nil {
		return err
	}
	address := process.FreeAddress()
	listener, err := new(net.ListenConfig).Listen(s.life, "tcp", address)
	if err != nil {
		return err
	}
	mux := http.NewServeMux()
	mux.Handle("/git/", &cgi.Handler{
		Path: git, Args: []string{"http-backend"}, Root: "/git", Env: []string{"GIT_PROJECT_ROOT=" + filepath.Join(s.Dir, "git"), "GIT_HTTP_EXPORT_ALL=1"},
	})
	mux.Handle("/charts/", http.StripPrefix("/charts/", http.FileServer(http.Dir(filepath.Join(s.Dir, "charts")))))
	server := &http.Server{Handler: mux, ReadHeaderTimeout: time.Minute}
	go func() { _ = server.Serve(listener) }()
	context.AfterFunc(s.life, func() { _ = server.Close() })
	s.Repositories = "http://" + address
	return nil
}
