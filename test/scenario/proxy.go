package scenario

import (
	"bytes"
	"context"
	"encoding/json"
	"encoding/pem"
	"io"
	"log"
	"maps"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"regexp"
	"strings"
	"sync/atomic"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/rest"
)

// Write is one of the manager's writes, held in the Proxy.
type Write struct {
	Method, Path, Body string

	forward  func() *httptest.ResponseRecorder
	response *httptest.ResponseRecorder
}

// About reports whether the write concerns a workload of this name.
func (w *Write) About(name string) bool {
	return !strings.Contains(w.Path, "/configmaps") && strings.Contains(w.Path+" "+w.Body, name+"-") || strings.HasSuffix(w.Path, "/"+name)
}

// Is reports whether the write has this method, and a path with this part.
func (w *Write) Is(method, path string) bool {
	return w.Method == method && strings.Contains(w.Path, path)
}

// Pass lets the write reach the hub, and reports whether it took effect. The manager hears of it only when the
// interceptor returns.
func (w *Write) Pass() bool {
	w.response = w.forward()
	return w.response.Code < http.StatusMultipleChoices
}

// LoseReply breaks the connection in place of the reply. Without Pass, the write is lost too.
func (w *Write) LoseReply() { w.response = nil }

// Refuse answers with an error of the API server's.
func (w *Write) Refuse(code int) {
	status := apierrors.NewGenericServerResponse(code, http.MethodPut, schema.GroupResource{}, "", "refused by the test's proxy", 0, false).ErrStatus
	status.Kind, status.APIVersion = "Status", "v1"
	w.response = httptest.NewRecorder()
	w.response.Header().Set("Content-Type", "application/json")
	w.response.WriteHeader(code)
	_ = json.NewEncoder(w.response).Encode(status)
}

// Proxy stands between a manager and the sandbox's hub, so that a scenario can count, delay and break its writes
// from outside the product. The manager keeps its own credentials.
type Proxy struct {
	Config *rest.Config
	// Lists counts the reads of whole collections, and Events the Events that were written.
	Lists, Events atomic.Int64
	// Watches counts the watches that are open.
	Watches     atomic.Int64
	interceptor atomic.Pointer[func(*Write)]
}

// Intercept has each write but Leases and Events handed to a function, which may be called for several at once.
func (p *Proxy) Intercept(handle func(*Write)) { p.interceptor.Store(&handle) }

// PassAll ends the interception.
func (p *Proxy) PassAll() { p.Intercept(func(w *Write) { w.Pass() }) }

var collection = regexp.MustCompile(`^/(api|apis/[^/]+)/[^/]+(/namespaces/[^/]+)?/[^/]+$`)

// NewProxy listens on loopback until the scenario ends.
func (f Fleet) NewProxy() *Proxy {
	f.Helper()
	hub, err := url.Parse(f.Hub.Config.Host)
	f.Must(err)
	upstream := httputil.NewSingleHostReverseProxy(hub)
	upstream.FlushInterval, upstream.ErrorLog = -1, log.New(io.Discard, "", 0)
	upstream.Transport, err = rest.TransportFor(rest.AnonymousClientConfig(f.Hub.Config))
	f.Must(err)
	p := &Proxy{}
	p.PassAll()
	server := httptest.NewUnstartedServer(http.HandlerFunc(func(out http.ResponseWriter, in *http.Request) {
		switch {
		case in.URL.Query().Get("watch") != "":
			p.Watches.Add(1)
			defer p.Watches.Add(-1)
		case in.Method == http.MethodGet && collection.MatchString(in.URL.Path):
			p.Lists.Add(1)
		case strings.Contains(in.URL.Path, "/events"):
			p.Events.Add(1)
		case in.Method != http.MethodGet && !strings.Contains(in.URL.Path, "/leases") && !in.URL.Query().Has("dryRun"):
			p.intercept(upstream, out, in)
			return
		}
		upstream.ServeHTTP(out, in)
	}))
	server.EnableHTTP2, server.Config.ErrorLog = true, upstream.ErrorLog
	server.StartTLS()
	f.Cleanup(func() {
		server.CloseClientConnections()
		server.Close()
	})
	authority := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw})
	p.Config = &rest.Config{Host: server.URL, TLSClientConfig: rest.TLSClientConfig{CAData: authority}}
	return p
}

func (p *Proxy) intercept(upstream http.Handler, out http.ResponseWriter, in *http.Request) {
	body, err := io.ReadAll(in.Body)
	if err != nil {
		return
	}
	write := &Write{Method: in.Method, Path: in.URL.Path, Body: string(body), forward: func() *httptest.ResponseRecorder {
		recorder, request := httptest.NewRecorder(), in.Clone(context.WithoutCancel(in.Context()))
		request.Body = io.NopCloser(bytes.NewReader(body))
		upstream.ServeHTTP(recorder, request)
		return recorder
	}}
	if (*p.interceptor.Load())(write); write.response == nil {
		panic(http.ErrAbortHandler)
	}
	maps.Copy(out.Header(), write.response.Header())
	out.WriteHeader(write.response.Code)
	_, _ = write.response.Body.WriteTo(out)
}
