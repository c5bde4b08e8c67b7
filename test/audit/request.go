package audit

import (
	"bufio"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"os"
	"strings"
	"time"

	"github.com/failover-cleanup/failover-cleanup/pkg/apis/cleanup/v1alpha1"
)

// request is one entry of an API server's audit log.
type request struct {
	AuditID, Verb, RequestURI string
	User                      struct{ Username string }
	ObjectRef                 struct{ APIGroup, Resource, Namespace, Name string }
	ResponseStatus            struct{ Code int }
	Annotations               map[string]string
	RequestReceivedTimestamp  time.Time
	// ResponseObject is logged only for a FailoverCleanup.
	ResponseObject struct {
		Spec   v1alpha1.FailoverCleanupSpec
		Status struct {
			Phase   v1alpha1.Phase
			Preview *v1alpha1.Preview
			History []v1alpha1.Record
		}
	}

	cluster string
}

func (r *request) tookEffect() bool {
	// The API server answers a second deletion of a pod or a Namespace that is terminating without asking admission.
	repeated := r.Verb == "delete" && (r.ObjectRef.Resource == "pods" || r.ObjectRef.Resource == "namespaces") && r.deleted("uid") == ""
	return !repeated && r.ResponseStatus.Code < http.StatusMultipleChoices && !strings.Contains(r.RequestURI, "dryRun=") && r.deleted("no-effect") != "true"
}

// deleted gives what Admission noted of the object of a deletion.
func (r *request) deleted(key string) string { return r.Annotations["deleted/"+key] }

func (r *request) isDeletion() bool { return strings.HasPrefix(r.Verb, "delete") }

func (r *request) by(user string) bool { return r.User.Username == user }

func (r *request) byAddOn() bool {
	return strings.HasSuffix(r.User.Username, agentAccount) || strings.HasSuffix(r.User.Username, managerAccount)
}

// logFile is an audit log that its API server may still be writing.
type logFile struct {
	path, cluster string
	offset        int64
}

// readOn gives the requests that took effect, of the whole lines that have come since the last call.
func (l *logFile) readOn() (requests []*request, err error) {
	file, err := os.Open(l.path)
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, file.Close()) }()
	if _, err := file.Seek(l.offset, io.SeekStart); err != nil {
		return nil, err
	}
	for lines := bufio.NewReader(file); ; {
		line, err := lines.ReadBytes('\n')
		if errors.Is(err, io.EOF) {
			return requests, nil
		}
		r := &request{cluster: l.cluster}
		// A refused write is answered with a Status, which does not fit ResponseObject.
		if err := errors.Join(err, json.Unmarshal(line, r)); err != nil && r.ResponseStatus.Code < http.StatusBadRequest {
			return requests, err
		}
		if l.offset += int64(len(line)); r.tookEffect() {
			requests = append(requests, r)
		}
	}
}
