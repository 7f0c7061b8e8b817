package kube

import (
	"context"
	"encoding/json"
	"time"

	"github.com/go-logr/logr"
	apps "k8s.io/api/apps/v1"
	authorization "k8s.io/api/authorization/v1"
	autoscaling "k8s.io/api/autoscaling/v2"
	batch "k8s.io/api/batch/v1"
	core "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	meta "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/serializer"
	_ "k8s.io/client-go/plugin/pkg/client/auth/oidc" // kubeconfigs may name it
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	"k8s.io/klog/v2"

	"github.com/setpoint/setpoint/internal/model"
)

// resource is a kind of object in a namespace.
type resource struct{ group, version, name string }

var (
	pods        = resource{"", "v1", "pods"}
	events      = resource{"", "v1", "events"}
	configMaps  = resource{"", "v1", "configmaps"}
	jobs        = resource{"batch", "v1", "jobs"}
	deployments = resource{"apps", "v1", "deployments"}
	autoscalers = resource{"autoscaling", "v2", "horizontalpodautoscalers"}
	podMetrics  = resource{"metrics.k8s.io", "v1beta1", "pods"}
)

// api is one namespace of one context. It has one client for its few kinds, where the
// typed ones would register every kind as each program with this package starts.
type api struct {
	config    *rest.Config
	client    *rest.RESTClient
	namespace string
}

// A limit on requests a second, assumed never to be reached: waiting for it would count as start-up time.
const (
	clientRate  = 200
	clientBurst = 400
)

func connect(context, namespace string) (*api, error) {
	if context == "" || namespace == "" {
		return nil, model.NewInputError("want both a context and a namespace: the current ones are never used")
	}
	klog.SetLogger(logr.Discard())
	config, err := readKubeconfig(context)
	if err != nil {
		return nil, err
	}
	scheme := runtime.NewScheme()
	kinds := runtime.NewSchemeBuilder(
		core.AddToScheme, apps.AddToScheme, batch.AddToScheme, autoscaling.AddToScheme, authorization.AddToScheme)
	if err := kinds.AddToScheme(scheme); err != nil {
		return nil, err
	}
	config.GroupVersion = &core.SchemeGroupVersion
	config.NegotiatedSerializer = serializer.NewCodecFactory(scheme).WithoutConversion()
	config.UserAgent = "setpoint"
	config.WarningHandler = rest.NoWarnings{}
	config.QPS, config.Burst = clientRate, clientBurst
	client, err := rest.RESTClientFor(config)
	return &api{config: config, client: client, namespace: namespace}, err
}

func readKubeconfig(context string) (*rest.Config, error) {
	file, err := clientcmd.NewDefaultClientConfigLoadingRules().Load()
	if err != nil {
		return nil, model.NewInputError("the kubeconfig cannot be read: %w", err)
	}
	if file.Contexts[context] == nil {
		return nil, model.NewInputError("the kubeconfig has no context named %q", context)
	}
	chosen := clientcmd.NewNonInteractiveClientConfig(*file, context, &clientcmd.ConfigOverrides{}, nil)
	config, err := chosen.ClientConfig()
	if err != nil {
		return nil, model.NewInputError("the context %q cannot be used: %w", context, err)
	}
	return config, nil
}

func (a *api) request(verb string, r resource, path ...string) *rest.Request {
	root := "/api/v1"
	if r.group != "" {
		root = "/apis/" + r.group + "/" + r.version
	}
	segments := append([]string{root, "namespaces", a.namespace, r.name}, path...)
	return a.client.Verb(verb).AbsPath(segments...)
}

// apiTimeout is a limit on the wait for the API server.
const apiTimeout = 30 * time.Second

func read[T any](ctx context.Context, r *rest.Request) (*T, error) {
	answer := r.Timeout(apiTimeout).Do(ctx)
	if err := answer.Error(); err != nil {
		return nil, err
	}
	data, _ := answer.Raw() // its error is the one above
	out := new(T)
	return out, json.Unmarshal(data, out)
}

func post[T any](ctx context.Context, r *rest.Request, object *T) (*T, error) {
	data, _ := json.Marshal(object) // API objects always encode
	return read[T](ctx, r.SetHeader("Content-Type", "application/json").Body(data))
}

// remove takes what an object owns with it. A grace period of nil is the object's own.
func (a *api) remove(ctx context.Context, r resource, name string, grace *int64) error {
	options := &meta.DeleteOptions{PropagationPolicy: new(meta.DeletePropagationBackground), GracePeriodSeconds: grace}
	_, err := post(ctx, a.request("DELETE", r, name), options)
	if apierrors.IsNotFound(err) {
		return nil
	}
	return err
}

// listEvents returns the events that a field selector picks. They only add detail, so it returns none on a failure.
func (a *api) listEvents(ctx context.Context, fields string) []core.Event {
	list, err := read[core.EventList](ctx, a.request("GET", events).Param("fieldSelector", fields))
	if err != nil {
		return nil
	}
	return list.Items
}
