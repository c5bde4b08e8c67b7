package standin

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"time"

	authenticationv1 "k8s.io/api/authentication/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/rest"
	"k8s.io/utils/ptr"

	"github.com/failover-cleanup/failover-cleanup/test/kube"
	"github.com/failover-cleanup/failover-cleanup/test/process"
)

// Launch says how to run a pod's container as a local process.
type Launch struct {
	API    *kube.API
	Pod    *corev1.Pod
	Binary string
	Dir    string
	// Via, if set, is a proxy to use in place of the API server.
	Via *rest.Config
}

// Container is the built binary, run with the arguments, environment, Secrets and service account that its pod
// names, so that a wrong manifest or a missing permission shows. Only its paths and listeners are moved.
type Container struct {
	*process.Process
	Launch
	root string
	// addresses gives the loopback address for each port that the pod names.
	addresses map[string]string
}

var listensOn = regexp.MustCompile(`=:(\d+)$`)

// StartContainer fails, as a kubelet does, while a Secret or the service account is missing.
func StartContainer(ctx context.Context, launch Launch) (*Container, error) {
	pod, spec := launch.Pod, launch.Pod.Spec.Containers[0]
	c := &Container{Launch: launch, root: filepath.Join(launch.Dir, "pods", pod.Name), addresses: map[string]string{}}
	if err := errors.Join(os.MkdirAll(c.root, 0o750), c.mountSecrets(ctx)); err != nil {
		return nil, err
	}
	config, err := AsServiceAccount(ctx, launch.API, pod.Namespace, pod.Spec.ServiceAccountName)
	if err != nil {
		return nil, err
	}
	if launch.Via != nil {
		config.Host, config.CAData = launch.Via.Host, launch.Via.CAData
	}
	run := process.Spec{Path: launch.Binary, Log: filepath.Join(launch.Dir, pod.Name+".log"), Env: []string{"KUBECONFIG=" + filepath.Join(c.root, "kubeconfig")}}
	if err := kube.WriteKubeconfig(filepath.Join(c.root, "kubeconfig"), "in-cluster", config, pod.Namespace); err != nil {
		return nil, err
	}
	for _, variable := range spec.Env {
		if from := variable.ValueFrom; from != nil && from.FieldRef.FieldPath == "metadata.namespace" {
			variable.Value = pod.Namespace
		}
		run.Env = append(run.Env, variable.Name+"="+variable.Value)
	}
	for _, arg := range spec.Args {
		for _, mount := range spec.VolumeMounts {
			arg = strings.Replace(arg, "="+mount.MountPath+"/", "="+filepath.Join(c.root, mount.Name)+"/", 1)
		}
		if port := listensOn.FindStringSubmatch(arg); port != nil {
			c.addresses[port[1]] = process.FreeAddress()
			arg = listensOn.ReplaceAllString(arg, "="+c.addresses[port[1]])
		}
		run.Args = append(run.Args, arg)
	}
	if c.Process, err = process.Start(run); err != nil {
		return nil, err
	}
	return c, nil
}

// AsServiceAccount gives the credentials of a service account, and no others.
func AsServiceAccount(ctx context.Context, api *kube.API, namespace, name string) (*rest.Config, error) {
	request := &authenticationv1.TokenRequest{Spec: authenticationv1.TokenRequestSpec{ExpirationSeconds: ptr.To[int64](7 * 24 * 3600)}}
	if err := api.SubResource("token").Create(ctx, kube.Named(&corev1.ServiceAccount{}, namespace, name), request); err != nil {
		return nil, fmt.Errorf("service account %s/%s: %w", namespace, name, err)
	}
	return &rest.Config{Host: api.Config.Host, BearerToken: request.Status.Token, TLSClientConfig: rest.TLSClientConfig{CAData: api.Config.CAData}}, nil
}

// Mounted gives the path of a file in one of the pod's volumes.
func (c *Container) Mounted(volume, file string) string { return filepath.Join(c.root, volume, file) }

// mountSecrets swaps a volume's files all at once, as a kubelet does.
func (c *Container) mountSecrets(ctx context.Context) error {
	for _, volume := range c.Pod.Spec.Volumes {
		if volume.Secret == nil {
			continue
		}
		var secret corev1.Secret
		if err := c.API.Cache.Get(ctx, key{Namespace: c.Pod.Namespace, Name: volume.Secret.SecretName}, &secret); err != nil {
			return err
		}
		link, version := filepath.Join(c.root, volume.Name), filepath.Join(c.root, volume.Name+"-"+secret.ResourceVersion)
		if current, _ := os.Readlink(link); current == version {
			continue
		}
		err := os.MkdirAll(version, 0o750)
		for name, data := range secret.Data {
			err = errors.Join(err, os.WriteFile(filepath.Join(version, name), data, 0o600))
		}
		if err = errors.Join(err, os.Symlink(version, link+".new"), os.Rename(link+".new", link)); err != nil {
			return err
		}
	}
	return nil
}

// Ready runs the pod's readiness probe.
func (c *Container) Ready(ctx context.Context) bool {
	probe := c.Pod.Spec.Containers[0].ReadinessProbe.HTTPGet
	_, err := c.Fetch(ctx, probe.Port.StrVal, probe.Path)
	return err == nil
}

// Fetch gets a path from one of the pod's named ports.
func (c *Container) Fetch(ctx context.Context, port, path string) (string, error) {
	address := ""
	for _, declared := range c.Pod.Spec.Containers[0].Ports {
		if declared.Name == port {
			address = c.addresses[strconv.Itoa(int(declared.ContainerPort))]
		}
	}
	ctx, cancel := context.WithTimeout(ctx, 5*time.Second)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, "http://"+address+path, nil)
	if err != nil {
		return "", err
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return "", err
	}
	var body bytes.Buffer
	_, err = body.ReadFrom(response.Body)
	if err = errors.Join(err, response.Body.Close()); err == nil && response.StatusCode != http.StatusOK {
		err = fmt.Errorf("%s: %s", response.Status, body.String())
	}
	return body.String(), err
}
