package scenarios

import (
	"cmp"
	"os"
	"slices"

	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/setpoint/setpoint/controller"
	"github.com/setpoint/setpoint/internal/model"
	"github.com/setpoint/setpoint/internal/units"
	"github.com/setpoint/setpoint/targets"
)

type clusterFile struct {
	Context     string         `yaml:"context"`
	Namespace   string         `yaml:"namespace"`
	Deployment  string         `yaml:"deployment"`
	Manifest    string         `yaml:"manifest"`
	Container   string         `yaml:"container"`
	MaxReplicas replicas       `yaml:"maxReplicas"`
	Generators  generatorsFile `yaml:"generators"`
	Controller  scaler         `yaml:"controller"`
}

type generatorsFile struct {
	Image string      `yaml:"image"`
	Count replicas    `yaml:"count"`
	CPU   units.Cores `yaml:"cpu"`
}

// scaler is what scales a fleet on a cluster.
type scaler string

const (
	byModel   scaler = "model"
	byCluster scaler = "cluster"
)

func init() { choice(byModel, byCluster) }

const clusterPath = "service.kubernetes"

func (d *decoder) cluster(f clusterFile, service *targets.Program) *targets.Cluster {
	c := &targets.Cluster{
		Context: f.Context, Namespace: f.Namespace, Deployment: f.Deployment, Container: f.Container, MaxReplicas: int(cmp.Or(f.MaxReplicas, 10)),
		Generators: targets.Generators{Count: int(cmp.Or(f.Generators.Count, 2)), Image: f.Generators.Image, CPU: cmp.Or(f.Generators.CPU, 1)},
	}
	if f.Context == "" {
		d.missing(clusterPath+".context", "the name of one in your kubeconfig, since the current one is never used")
	}
	if f.Namespace == "" {
		d.missing(clusterPath+".namespace", "the one to run in, since the context's own is never used")
	} else if len(validation.IsDNS1123Label(f.Namespace)) > 0 {
		d.bad(clusterPath+".namespace", "want a name of lower-case letters, digits and hyphens")
	}
	if f.Deployment != "" && len(validation.IsDNS1123Subdomain(f.Deployment)) > 0 {
		d.bad(clusterPath+".deployment", "want only its name, such as shop")
	}
	if f.Generators.Image == "" {
		d.missing(clusterPath+".generators.image", "Setpoint's own image, from a registry that the cluster can pull from")
	}
	if f.Manifest != "" {
		c.Manifest = d.resolve(f.Manifest)
		if _, err := os.Stat(c.Manifest); err != nil {
			d.bad(clusterPath+".manifest", "want a file that has a Deployment: %v", cause(err))
		}
	}
	switch {
	case f.Manifest != "" && f.Deployment != "":
		d.bad(clusterPath+".manifest", "want deployment or manifest, not both")
	case service.Build != "":
		d.bad("service.build", "want an image that the cluster can pull")
	case c.Copies():
	case service.Image == "":
		d.missing("service.image", "an image, or a deployment or a manifest under kubernetes")
	case service.CPURequest == 0:
		d.missing("service.cpu", "what a replica requests, since what it gets would otherwise depend on its neighbours")
	}
	return c
}

// onCluster checks the rest of a scenario against what a cluster can do.
func (d *decoder) onCluster(f file, s *Scenario) {
	a := &s.Autoscaler
	if s.Fleet.Cluster.Copies() {
		a.Supply.Probe = controller.Probe{} // the probes' delays are in the start-up that is measured
	}
	for _, p := range s.Fleet.Dependencies {
		if p.Image == "" {
			d.missing(child("dependencies", p.Name)+".image", "one that the cluster can pull")
		}
	}
	a.Real = f.Service.Kubernetes.Controller == byCluster
	for i, l := range f.Loads {
		for j, fault := range l.Faults {
			if path := index(index("loads", i)+".faults", j); fault.Slow+fault.Pause != "" {
				d.bad(path, "want kill or lose, since a pod cannot be slowed or paused")
			} else if a.Real {
				d.bad(path, "want none beside controller: cluster")
			}
		}
	}
	switch path := clusterPath + ".controller"; {
	case !a.Real:
	case a.Base.Settings().Platform != model.HPA:
		d.bad(path, "want autoscaler.platform: hpa beside it, or an HPA as autoscaler.file")
	case s.SLO.Queue || slices.ContainsFunc(a.Signals, func(s model.Signal) bool { return s != model.CPU }):
		d.bad(path, "want model: the cluster's own HPA is used only for requests, and only on cpu, since no metrics adapter knows the copy")
	case a.Supply.Provisioning > 0 || a.Supply.Nodes != nil:
		d.bad(path, "want no autoscaler.provisioning or nodes beside it, since the cluster takes the time that it takes")
	}
}
