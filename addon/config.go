package addon

import (
	"crypto/x509"
	"errors"
	"fmt"
	"net/url"
	"path"
	"regexp"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metavalidation "k8s.io/apimachinery/pkg/apis/meta/v1/validation"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"open-cluster-management.io/addon-framework/pkg/addonfactory"
	addonv1alpha1 "open-cluster-management.io/api/addon/v1alpha1"
)

// configure applies an AddOnDeploymentConfig. It checks what would otherwise replace a running agent with one that cannot start.
func (o agentObjects) configure(spec addonv1alpha1.AddOnDeploymentConfigSpec) error {
	errs := []error{o.place(spec.NodePlacement), o.proxy(spec.ProxyConfig), o.mirror(spec.Registries), o.size(spec.ResourceRequirements)}
	for _, variable := range spec.CustomizedVariables {
		if err := o.customize(variable.Name, variable.Value); err != nil {
			errs = append(errs, fmt.Errorf("%s is %q: %w", variable.Name, variable.Value, err))
		}
	}
	return errors.Join(errs...)
}

var (
	logLevel = regexp.MustCompile(`^(error|info|debug|-1|\d)$`)
	imageRef = regexp.MustCompile(`^[A-Za-z0-9][\w.:/@-]*$`)
)

// customize ignores a name that it does not know, since one configuration may serve several add-ons.
func (o agentObjects) customize(name, value string) error {
	switch name {
	case "logLevel":
		if !logLevel.MatchString(value) {
			return errors.New("use error, info, debug or a number from 0 to 9")
		}
		o.addFlag("log-level", value)
	case "logEncoder":
		if value != "console" && value != "json" {
			return errors.New("use console or json")
		}
		o.addFlag("log-encoder", value)
	case "imagePullSecret":
		if len(validation.IsDNS1123Subdomain(value)) > 0 {
			return errors.New("use the name of a Secret in the agent's namespace")
		}
		o.pod().ImagePullSecrets = []corev1.LocalObjectReference{{Name: value}}
	case "extraKinds":
		return o.watchAlso(value)
	}
	return nil
}

func (o agentObjects) watchAlso(list string) error {
	for _, name := range strings.FieldsFunc(list, func(r rune) bool { return r == ',' || r == ' ' || r == '\n' }) {
		resource := schema.ParseGroupResource(name)
		if len(validation.IsDNS1123Subdomain(name)) > 0 {
			return errors.New("use lower-case plural names with their groups, such as kafkas.kafka.strimzi.io")
		}
		if resource == corev1.Resource("secrets") {
			return errors.New("the agent never reads Secrets; the preview lists them")
		}
		o.allowReading(resource)
		o.addFlag("extra-kinds", name)
	}
	return nil
}

func (o agentObjects) place(placement *addonv1alpha1.NodePlacement) error {
	if placement == nil {
		return nil
	}
	o.pod().NodeSelector, o.pod().Tolerations = placement.NodeSelector, placement.Tolerations
	errs := metavalidation.ValidateLabels(placement.NodeSelector, field.NewPath("nodePlacement", "nodeSelector"))
	for i, toleration := range placement.Tolerations {
		if !validToleration(toleration) {
			errs = append(errs, field.Invalid(field.NewPath("nodePlacement", "tolerations").Index(i), toleration.Key, "a Pod would not accept this toleration"))
		}
	}
	return errs.ToAggregate()
}

func validToleration(t corev1.Toleration) bool {
	exists := t.Operator == corev1.TolerationOpExists && t.Value == ""
	equal := (t.Operator == corev1.TolerationOpEqual || t.Operator == "") && t.Key != "" && len(validation.IsValidLabelValue(t.Value)) == 0
	effect := t.Effect == corev1.TaintEffectNoExecute ||
		t.TolerationSeconds == nil && (t.Effect == "" || t.Effect == corev1.TaintEffectNoSchedule || t.Effect == corev1.TaintEffectPreferNoSchedule)
	return (exists || equal) && effect && (t.Key == "" || len(validation.IsQualifiedName(t.Key)) == 0)
}

func (o agentObjects) proxy(config addonv1alpha1.ProxyConfig) error {
	for _, address := range []string{config.HTTPProxy, config.HTTPSProxy} {
		if parsed, err := url.Parse(address); address != "" && (err != nil || parsed.Host == "") {
			// The address may hold a password, so it is not repeated.
			return errors.New("proxyConfig has an address that is not a URL such as http://proxy.example.com:3128")
		}
	}
	if len(config.CABundle) > 0 && !x509.NewCertPool().AppendCertsFromPEM(config.CABundle) {
		return errors.New("proxyConfig.caBundle holds no PEM certificate")
	}
	for _, variable := range []corev1.EnvVar{
		{Name: "HTTP_PROXY", Value: config.HTTPProxy}, {Name: "HTTPS_PROXY", Value: config.HTTPSProxy},
		{Name: "NO_PROXY", Value: config.NoProxy}, {Name: "PROXY_CA_BUNDLE", Value: string(config.CABundle)},
	} {
		if variable.Value != "" {
			o.container().Env = append(o.container().Env, variable)
		}
	}
	return nil
}

func (o agentObjects) mirror(registries []addonv1alpha1.ImageMirror) error {
	image := addonfactory.OverrideImage(registries, o.container().Image)
	if !imageRef.MatchString(image) || strings.Contains(image, "//") {
		return fmt.Errorf("registries turn the image into %q, which is no image name", image)
	}
	o.container().Image = image
	return nil
}

func (o agentObjects) size(requirements []addonv1alpha1.ContainerResourceRequirements) error {
	id := path.Join("deployments", o.deployment.Name, o.container().Name)
	for _, requirement := range requirements {
		if matched, _ := path.Match(strings.ReplaceAll(requirement.ContainerID, ":", "/"), id); matched {
			o.container().Resources = requirement.Resources
		}
	}
	resources := o.container().Resources
	for name, request := range resources.Requests {
		if limit, limited := resources.Limits[name]; request.Sign() < 0 || limited && request.Cmp(limit) > 0 {
			return fmt.Errorf("resourceRequirements request %s of %s, which is negative or over the limit", request.String(), name)
		}
	}
	return nil
}
