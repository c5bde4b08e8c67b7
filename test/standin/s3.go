package standin

import (
	"bytes"
	"context"
	"encoding/xml"
	"io"
	"net"
	"net/http"
	"slices"
	"strings"
	"sync"
	"time"
)

// S3 is a stand-in for the object store in which Ramen and Velero keep what a failover restores. It has one bucket
// of any name, checks no signature, and serves the few calls that Ramen makes.
type S3 struct {
	mutex   sync.Mutex
	objects map[string][]byte
}

// Serve listens on a loopback address until ctx ends.
func (s *S3) Serve(ctx context.Context, address string) error {
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", address)
	if err != nil {
		return err
	}
	server := &http.Server{Handler: s, ReadHeaderTimeout: time.Minute}
	context.AfterFunc(ctx, func() { _ = server.Close() })
	go func() { _ = server.Serve(listener) }()
	return nil
}

type s3Keys []struct{ Key string }

func (s *S3) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	_, name, _ := strings.Cut(strings.TrimPrefix(r.URL.Path, "/"), "/")
	body, err := io.ReadAll(r.Body)
	switch query := r.URL.Query(); {
	case err != nil:
		s3Error(w, http.StatusBadRequest, "IncompleteBody")
	case name == "" && r.Method == http.MethodHead:
	case name == "" && r.Method == http.MethodGet:
		s.list(w, query.Get("prefix"))
	case name == "" && r.Method == http.MethodPost && query.Has("delete"):
		s.removeListed(w, body)
	case name != "" && r.Method == http.MethodPut:
		s.put(name, body)
	case name != "" && r.Method == http.MethodDelete:
		s.remove(name)
		w.WriteHeader(http.StatusNoContent)
	case name != "" && r.Method == http.MethodGet:
		if data, found := s.get(name); found {
			http.ServeContent(w, r, "", time.Time{}, bytes.NewReader(data))
		} else {
			s3Error(w, http.StatusNotFound, "NoSuchKey")
		}
	default:
		s3Error(w, http.StatusNotImplemented, "NotImplemented")
	}
}

func s3Error(w http.ResponseWriter, status int, code string) {
	w.WriteHeader(status)
	_ = xml.NewEncoder(w).Encode(struct {
		XMLName xml.Name `xml:"Error"`
		Code    string
	}{Code: code})
}

func (s *S3) list(w io.Writer, prefix string) {
	var result struct {
		XMLName     xml.Name `xml:"ListBucketResult"`
		IsTruncated bool
		Contents    s3Keys
	}
	for _, name := range s.names(prefix) {
		result.Contents = append(result.Contents, s3Keys{{Key: name}}...)
	}
	_ = xml.NewEncoder(w).Encode(result)
}

func (s *S3) names(prefix string) (names []string) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	for name := range s.objects {
		if strings.HasPrefix(name, prefix) {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return names
}

func (s *S3) removeListed(w http.ResponseWriter, body []byte) {
	var request struct{ Object s3Keys }
	if err := xml.Unmarshal(body, &request); err != nil {
		s3Error(w, http.StatusBadRequest, "MalformedXML")
		return
	}
	for _, o := range request.Object {
		s.remove(o.Key)
	}
	_, _ = io.WriteString(w, "<DeleteResult/>")
}

func (s *S3) get(name string) (data []byte, found bool) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	data, found = s.objects[name]
	return data, found
}

func (s *S3) put(name string, data []byte) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if s.objects == nil {
		s.objects = map[string][]byte{}
	}
	s.objects[name] = data
}

func (s *S3) remove(name string) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	delete(s.objects, name)
}
