package kube

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/text/encoding/unicode"
	core "k8s.io/api/core/v1"
	rbac "k8s.io/api/rbac/v1"
	"sigs.k8s.io/yaml"

	"github.com/setpoint/setpoint/internal/model"
	"github.com/setpoint/setpoint/targets"
)

func written(t *testing.T, text string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "file.yaml")
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func TestTheCurrentContextIsNeverUsed(t *testing.T) {
	t.Setenv("KUBECONFIG", written(t, `current-context: live
clusters: [{name: live, cluster: {server: "https://127.0.0.1:1"}}]
contexts: [{name: live, context: {cluster: live, namespace: shop}}]`))
	for _, place := range [][2]string{{"", "shop"}, {"live", ""}, {"staging", "shop"}} {
		if _, err := connect(place[0], place[1]); !errors.As(err, new(model.InputError)) {
			t.Errorf("%q gave %v", place, err)
		}
	}
	a, err := connect("live", "preprod")
	if err != nil || a.request("GET", pods).URL().Path != "/api/v1/namespaces/preprod/pods" {
		t.Errorf("a named one gave %v", err)
	}
}

func TestTheRoleGrantsWhatIsCheckedAndNoMore(t *testing.T) {
	var role rbac.Role
	text, err := os.ReadFile("../../deploy/role.yaml")
	if err != nil {
		t.Fatal(err)
	}
	if err := yaml.UnmarshalStrict(text, &role); err != nil {
		t.Fatal(err)
	}
	granted, checked := map[string]bool{}, map[string]bool{}
	for _, r := range role.Rules {
		for _, verb := range r.Verbs {
			granted[strings.Join(slices.Concat([]string{verb}, r.APIGroups, r.Resources), " ")] = true
		}
	}
	for _, n := range slices.Concat(needs, toHandOver, []need{toCopy, toInit}) {
		for _, verb := range n.verbs {
			checked[strings.TrimSuffix(verb+" "+n.group+" "+n.name+"/"+n.sub, "/")] = true
		}
	}
	if diff := cmp.Diff(checked, granted); diff != "" {
		t.Error(diff)
	}
}

const shop = `kind: Service
---
kind: Deployment
metadata: {name: shop}
spec:
  template:
    metadata: {labels: {app: shop}}
    spec:
      terminationGracePeriodSeconds: 45
      topologySpreadConstraints:
        - {labelSelector: {matchLabels: {app: shop}}}
        - {labelSelector: {matchLabels: {app: cache}}}
      containers:
        - {name: proxy, image: proxy, resources: {limits: {cpu: 100m}}}
        - name: shop
          image: shop:1
          env: [{name: MODE, value: live}]
          ports: [{name: admin, containerPort: 9000}, {name: http, containerPort: 8000, hostPort: 80}]
          resources: {requests: {cpu: 400m}, limits: {cpu: 1, memory: 1Gi}}
`

func copied(t *testing.T, text string, spec *targets.Spec) (template, error) {
	t.Helper()
	b := Backend{cluster: targets.Cluster{Manifest: written(t, text)}}
	made, err := b.readTemplate(t.Context())
	if err != nil {
		return made, err
	}
	return made, made.complete(spec)
}

func TestACopyIsTheSamePodWithItsOwnLabels(t *testing.T) {
	wide, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(shop)
	for name, text := range map[string]string{
		"as typed":                   shop,
		"as PowerShell redirects it": wide,
		"as Windows saves it":        "\ufeff" + strings.ReplaceAll(shop, "\n", "\r\n"),
		"with a comment in Latin-1":  "# caf\xe9\n" + shop,
	} {
		t.Run(name, func(t *testing.T) { checkCopyOfShop(t, text) })
	}
}

func checkCopyOfShop(t *testing.T, text string) {
	env := map[string]string{"MODE": "$(HOME)$$"}
	spec := &targets.Spec{Grace: targets.UsualGrace, Service: targets.Program{Env: env}}
	original, err := copied(t, text, spec)
	s := spec.Service
	sized := s.CPURequest == 0.5 && s.CPULimit == 1.1 && s.Memory == 1<<30
	if err != nil || s.Port != 8000 || !sized || spec.Grace != 45*time.Second {
		t.Fatalf("it read %+v (%v)", spec, err)
	}
	own := map[string]string{runLabel: "x"}
	got := original.withProgram(spec.Service, own)
	c := got.Spec.Containers[1]
	spread := got.Spec.TopologySpreadConstraints
	for what, holds := range map[string]bool{
		"only its own labels":            cmp.Equal(got.Labels, own),
		"spreads among its own":          cmp.Equal(spread[0].LabelSelector.MatchLabels, own),
		"spreads among others as before": spread[1].LabelSelector.MatchLabels["app"] == "cache",
		"takes no port of a node":        c.Ports[1].HostPort == 0,
		"keeps its size":                 c.Resources.Requests.Cpu().MilliValue() == 400,
		"the scenario's text, as it is":  cmp.Equal(c.Env, []core.EnvVar{{Name: "MODE", Value: "$$(HOME)$$$$"}}),
		"leaves the original's labels":   original.Labels["app"] == "shop",
		"leaves the original's ports":    original.Spec.Containers[1].Ports[1].HostPort == 80,
	} {
		if !holds {
			t.Errorf("want %s, got %+v", what, got)
		}
	}
}

func TestWhatCannotBeCopied(t *testing.T) {
	const claim = "      volumes: [{name: v, persistentVolumeClaim: {claimName: data}}]"
	for want, text := range map[string]string{
		"has 2 Deployments":                 shop + "---\n" + shop,
		"has 0 Deployments":                 "",
		"would write to its claim data":     shop + claim,
		"hostNetwork":                       shop + "      hostNetwork: true",
		"want service.kubernetes.container": strings.Replace(shop, "{name: shop}", "{name: web}", 1),
		"want service.port":                 strings.Replace(shop, "name: http", "name: web", 1),
		"want service.cpu":                  strings.ReplaceAll(shop, "resources", "other"),
	} {
		if _, err := copied(t, text, new(targets.Spec)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("want %q, got %v", want, err)
		}
	}
}

func TestCPUIsCountedByEachReadingsOwnTime(t *testing.T) {
	const s = time.Second
	at := func(seconds time.Duration) time.Time { return time.Unix(1000, 0).Add(seconds * s) }
	for name, c := range map[string]struct {
		polls []map[string]reading
		want  []targets.Sample
	}{
		"a kubelet's reading is served until the next": {
			polls: []map[string]reading{
				{"app": {at: at(0), spent: s}},
				{"app": {at: at(0), spent: s}},
				{"app": {at: at(12), spent: 7 * s}},
			},
			want: []targets.Sample{{At: at(0), CPU: s}, {At: at(12), CPU: 7 * s}},
		},
		"a sidecar is read at other times": {
			polls: []map[string]reading{
				{"app": {at: at(0)}, "proxy": {at: at(3)}},
				{"app": {at: at(10), spent: 5 * s}, "proxy": {at: at(7), spent: s}},
			},
			want: []targets.Sample{{At: at(0)}, {At: at(10), CPU: 7500 * time.Millisecond}},
		},
		"the metrics API gives a rate over a window": {
			polls: []map[string]reading{
				nil,
				{"app": {at: at(20), window: 16 * s, rate: 0.25}},
				{"app": {at: at(34), window: 14 * s, rate: 0.5}},
			},
			want: []targets.Sample{{At: at(4)}, {At: at(20), CPU: 4 * s}, {At: at(34), CPU: 11 * s}},
		},
	} {
		var u usage
		var got []targets.Sample
		for _, poll := range c.polls {
			got = append(got, u.add(poll, "app")...)
		}
		if diff := cmp.Diff(c.want, got); diff != "" {
			t.Errorf("%s: %s", name, diff)
		}
	}
}

func TestPullTimeIsTheKubelets(t *testing.T) {
	got := pullTime([]core.Event{
		{Message: `Successfully pulled image "shop:1" in 2.1s (1m3.5s including waiting). Image size: 72195292 bytes.`},
		{Message: `Successfully pulled image "proxy" in 480ms (500ms including waiting)`},
		{Message: `Container image "init:1" already present on machine`},
	})
	if got != 64*time.Second {
		t.Errorf("it took %s", got)
	}
}

func TestGeneratorsFitAStrictNamespaceWithAMesh(t *testing.T) {
	b := Backend{cluster: targets.Cluster{Generators: targets.Generators{
		Image: "gen", CPU: 1, CPULimit: 2,
		Labels: map[string]string{"sidecar.istio.io/inject": "false"}, Annotations: map[string]string{"a": "b"},
	}}}
	pod := b.generatorPod()
	c := pod.Spec.Containers[0]
	for what, holds := range map[string]bool{
		"limits":          c.Resources.Limits.Cpu().Value() == 2 && !c.Resources.Limits.Memory().IsZero(),
		"their own marks": pod.Labels["sidecar.istio.io/inject"] == "false" && pod.Annotations["a"] == "b",
		"no root":         *c.SecurityContext.RunAsNonRoot && c.SecurityContext.Capabilities.Drop[0] == "ALL",
	} {
		if !holds {
			t.Errorf("they lack %s: %+v", what, pod)
		}
	}
}

func TestACopyKeepsItsSidecarAndAnAddedOneIsNamed(t *testing.T) {
	meshed := strings.Replace(shop, "{app: shop}}", "{app: shop, sidecar.istio.io/inject: 'true'}}", 1)
	spec := new(targets.Spec)
	original, err := copied(t, meshed, spec)
	if err != nil {
		t.Fatal(err)
	}
	pod := original.withProgram(spec.Service, map[string]string{runLabel: "x"})
	admitted := pod.Spec.DeepCopy()
	admitted.Containers = append(admitted.Containers, core.Container{Name: "mesh"})
	named := added("shop", pod.Spec, *admitted)
	if pod.Labels["sidecar.istio.io/inject"] != "true" || !slices.Equal(named, []string{"mesh to shop"}) {
		t.Errorf("it has the labels %v, and names %q", pod.Labels, named)
	}
}
