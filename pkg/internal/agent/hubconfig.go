package agent

import (
	"context"
	"fmt"
	"net/http"
	"net/url"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	"sigs.k8s.io/controller-runtime/pkg/log"
)

const kubeconfigInterval = 2 * time.Second

// withHub runs a session with the hub, and a new one whenever the kubeconfig or a file that it names changes,
// as they do when the certificate rotates and when the cluster joins another hub.
func withHub(ctx context.Context, options Options, session func(context.Context, *rest.Config) error) error {
	for ctx.Err() == nil {
		config, err := readHubConfig(options)
		if err != nil {
			return err
		}
		log.FromContext(ctx).Info("Reporting to the hub", "server", config.Host)
		sessionCtx, end := context.WithCancel(ctx)
		go func() {
			defer end()
			_ = wait.PollUntilContextCancel(sessionCtx, kubeconfigInterval, false, func(context.Context) (bool, error) {
				// A Secret that is being replaced may be unreadable for a moment.
				current, err := readHubConfig(options)
				return err == nil && identity(current) != identity(config), nil
			})
		}()
		err = session(sessionCtx, rest.CopyConfig(config))
		end()
		if err != nil {
			return err
		}
	}
	return nil
}

func readHubConfig(options Options) (*rest.Config, error) {
	config, err := clientcmd.BuildConfigFromFlags("", options.HubKubeconfig)
	if err == nil {
		err = rest.LoadTLSFiles(config)
	}
	if err != nil {
		return nil, fmt.Errorf("reading the hub kubeconfig %s: %w", options.HubKubeconfig, err)
	}
	if options.ProxyCA != "" && len(config.CAData) > 0 {
		config.CAData = append(append(config.CAData, '\n'), options.ProxyCA...)
	}
	config.QPS, config.Burst = 50, 100
	return config, nil
}

// identity is what must stay the same for a session to go on.
func identity(config *rest.Config) string {
	var proxy *url.URL
	if config.Proxy != nil {
		// A kubeconfig's proxy does not depend on the request, and cannot fail.
		proxy, _ = config.Proxy(&http.Request{})
	}
	return fmt.Sprintf("%s %v %s %s %s %s", config.Host, proxy, config.BearerToken, config.CAData, config.CertData, config.KeyData)
}
