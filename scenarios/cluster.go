package scenarios

import (
	"cmp"
	"os"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/setpoint/setpoint/controller"
	"github.com/setpoint/setpoint/internal/model"
	"github.com/setpoint/setpoint/internal/spec"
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
	RunAsUser   userID         `yaml:"runAsUser"`
}

type generatorsFile struct {
	Image       string            `yaml:"image"`
	Count       replicas          `yaml:"count"`
	CPU         units.Cores       `yaml:"cpu"`
	CPULimit    units.Cores       `yaml:"cpuLimit"`
	Labels      map[string]string `yaml:"labels"`
	Annotations map[string]string `yaml:"annotations"`
}

// scaler is what scales a fleet on a cluster.
type scaler string

const (
	byModel   scaler = "model"
	byCluster scaler = "cluster"
)

func init() { registerChoice(byModel, byCluster) }

// site is where a fleet runs: on this machine, on a cluster, or already behind a URL. Its methods
// are all that differs between those in a scenario.
type site interface {
	// readyTimeout is the default time that a program has to become ready.
	readyTimeout() time.Duration
	// placeService checks that the fleet's service can run here, and records where.
	placeService(fleet *targets.Spec)
	// needsContainers reports whether the dependencies of this service must run in containers.
	needsContainers(service targets.Program) bool
	// checkVolumes is given a program that has some.
	checkVolumes(path string, p targets.Program)
	// knowsCPURequest reports whether there will be a request for a CPU signal to be a percentage of.
	knowsCPURequest(fleet *targets.Spec) bool
	// adoptCPURequest sizes the replicas by the request in the user's config, as far as it can.
	adoptCPURequest(config *controller.File, s *Scenario, a *spec.Autoscaler)
	// finish checks the loads and the autoscaler against what can be done here.
	finish(f file, s *Scenario)
}

func (d *decoder) siteOf(f file) site {
	if f.Service != nil && f.Service.URL != "" {
		return d.remoteSite(f)
	}
	if f.Service != nil && f.Service.Kubernetes != nil {
		return clusterSite{decoder: d, given: *f.Service.Kubernetes}
	}
	return localSite{decoder: d}
}

// clusterSite runs a fleet as pods.
type clusterSite struct {
	*decoder
	given clusterFile
}

const clusterPath = "service.kubernetes"

// The defaults on a cluster, all assumed.
const (
	defaultClusterReplicas = 10
	defaultGenerators      = 2
	defaultGeneratorCPU    = 1
	clusterReadyTimeout    = 5 * time.Minute // a pod may have to wait for a node, and for its image
)

func (clusterSite) readyTimeout() time.Duration { return clusterReadyTimeout }

func (c clusterSite) placeService(fleet *targets.Spec) {
	f := c.given
	fleet.Cluster = &targets.Cluster{
		Context:     f.Context,
		Namespace:   f.Namespace,
		Deployment:  f.Deployment,
		Container:   f.Container,
		MaxReplicas: int(cmp.Or(f.MaxReplicas, defaultClusterReplicas)),
		User:        int(f.RunAsUser),
		Generators: targets.Generators{
			Count:       int(cmp.Or(f.Generators.Count, defaultGenerators)),
			Image:       f.Generators.Image,
			CPU:         cmp.Or(f.Generators.CPU, defaultGeneratorCPU),
			CPULimit:    f.Generators.CPULimit,
			Labels:      f.Generators.Labels,
			Annotations: f.Generators.Annotations,
		},
	}
	if g := fleet.Cluster.Generators; g.CPULimit > 0 && g.CPULimit < g.CPU {
		c.bad(clusterPath+".generators.cpuLimit", "want at least generators.cpu (%s)", g.CPU)
	}
	c.checkNames()
	if f.Manifest != "" {
		fleet.Cluster.Manifest = c.resolve(f.Manifest)
		if _, err := os.Stat(fleet.Cluster.Manifest); err != nil {
			c.bad(clusterPath+".manifest", "want a file that has a Deployment: %v", cause(err))
		}
	}
	switch {
	case f.Manifest != "" && f.Deployment != "":
		c.bad(clusterPath+".manifest", "want deployment or manifest, not both")
	case fleet.Service.Build != "":
		c.bad("service.build", "want an image that the cluster can pull")
	case fleet.Cluster.Copies():
	case fleet.Service.Image == "":
		c.missing("service.image", "an image, or a deployment or a manifest under kubernetes")
	case fleet.Service.CPURequest == 0:
		c.missing("service.cpu",
			"what a replica requests, since what it gets would otherwise depend on its neighbours")
	}
}

func (c clusterSite) checkNames() {
	f := c.given
	if f.Context == "" {
		c.missing(clusterPath+".context",
			"the name of one in your kubeconfig, since the current one is never used")
	}
	if f.Namespace == "" {
		c.missing(clusterPath+".namespace", "the one to run in, since the context's own is never used")
	} else if len(validation.IsDNS1123Label(f.Namespace)) > 0 {
		c.bad(clusterPath+".namespace", "want a name of lower-case letters, digits and hyphens")
	}
	if f.Deployment != "" && len(validation.IsDNS1123Subdomain(f.Deployment)) > 0 {
		c.bad(clusterPath+".deployment", "want only its name, such as shop")
	}
	if f.Generators.Image == "" {
		c.missing(clusterPath+".generators.image",
			"Setpoint's own image, from a registry that the cluster can pull from")
	}
}

func (clusterSite) needsContainers(targets.Program) bool { return true }

func (c clusterSite) checkVolumes(path string, _ targets.Program) {
	c.bad(path,
		"want none on a cluster, which cannot see this machine's files: mount a ConfigMap in the Deployment")
}

func (clusterSite) knowsCPURequest(fleet *targets.Spec) bool {
	return fleet.Service.CPURequest != 0 || fleet.Cluster.Copies()
}

// adoptCPURequest leaves the config's aside, since pods have the requests that they have.
func (clusterSite) adoptCPURequest(_ *controller.File, s *Scenario, _ *spec.Autoscaler) {
	s.CPURequest = s.Fleet.Service.CPURequest
}

func (c clusterSite) finish(f file, s *Scenario) {
	if s.Fleet.Cluster.Copies() {
		// The probes' delays are in the start-up that is measured.
		s.Autoscaler.Supply.Probe = controller.Probe{}
	}
	for _, p := range s.Fleet.Dependencies {
		if p.Image == "" {
			c.missing(child("dependencies", p.Name)+".image", "one that the cluster can pull")
		}
	}
	ownHPA := c.given.Controller == byCluster
	s.Autoscaler.Real = ownHPA
	for i, l := range f.Loads {
		c.checkFaults(index("loads", i)+".faults", l.Faults, ownHPA)
	}
	if ownHPA {
		c.checkOwnHPA(s)
	}
}

func (c clusterSite) checkFaults(path string, faults []faultFile, ownHPA bool) {
	for i, fault := range faults {
		switch {
		case fault.Slow != "" || fault.Pause != "":
			c.bad(index(path, i), "want kill or lose, since a pod cannot be slowed or paused")
		case ownHPA:
			c.bad(index(path, i), "want none beside controller: cluster")
		}
	}
}

// checkOwnHPA checks that the cluster's HPA can stand for the scenario's autoscaler.
func (c clusterSite) checkOwnHPA(s *Scenario) {
	const path = clusterPath + ".controller"
	a := s.Autoscaler
	beyondCPU := slices.ContainsFunc(a.Signals, func(signal model.Signal) bool { return signal != model.CPU })
	switch {
	case a.Base.Settings().Platform != model.HPA:
		c.bad(path, "want autoscaler.platform: hpa beside it, or an HPA as autoscaler.file")
	case s.SLO.Queue || beyondCPU:
		c.bad(path, "want model: the cluster's own HPA is used only for requests, and only on cpu, "+
			"since no metrics adapter knows the copy")
	case a.Supply.Provisioning > 0 || a.Supply.Nodes != nil:
		c.bad(path, "want no autoscaler.provisioning or nodes beside it, "+
			"since the cluster takes the time that it takes")
	}
}
