package platforms_test

import (
	"strings"
	"testing"
	"time"

	"github.com/setpoint/setpoint/controller"
	"github.com/setpoint/setpoint/controller/platforms"
	"github.com/setpoint/setpoint/internal/model"
)

func TestWorkersAreExportedOnTheirOwnQueue(t *testing.T) {
	list := model.Counter{Kind: model.Key, Name: `jobs: "a" #b`, Database: 2}
	stream := model.Counter{Kind: model.Stream, Name: "jobs", Group: "g"}
	table := model.Counter{Kind: model.Query, Name: "SELECT count(*) FROM jobs"}
	metric := model.Counter{Kind: model.Metric, Name: `waiting{q="a"}`}
	for _, c := range []struct {
		platform model.Platform
		queue    model.Counter
		has      []string
	}{
		{model.KEDA, list, []string{"type: redis\n", `listLength: "600"`, `listName: 'jobs: "a" #b'`, `databaseIndex: "2"`}},
		{model.KEDA, stream, []string{"type: redis-streams", `lagCount: "600"`, "consumerGroup: g"}},
		{model.KEDA, table, []string{"type: postgresql", `targetQueryValue: "600"`, "FROM jobs"}},
		{model.KEDA, metric, []string{"type: prometheus", `threshold: "600"`, `sum(waiting{q="a"})`}},
		{model.EC2, list, []string{
			"target_value = 600", `"m1 / m2"`, `["GroupInServiceInstances"]`, "aws_autoscaling_group.mail.name",
		}},
		{model.ECS, list, []string{"target_value = 600", `"m1 / m2"`, "RunningTaskCount"}},
	} {
		config := platforms.Default(c.platform)
		s := config.Settings()
		s.Signal, s.Target = model.Backlog, 600
		s.Min, s.Max = 1, 40
		config = config.With(s)
		files := config.Export(controller.Workload{Name: "mail", Port: 8080, Boot: time.Second, Queue: &c.queue})
		var all string
		for _, f := range files {
			all += strings.Join(strings.FieldsFunc(f.Content, func(r rune) bool { return r == ' ' }), " ")
		}
		for _, want := range c.has {
			if !strings.Contains(all, want) {
				t.Errorf("%s lacks %q:\n%s", c.platform, want, all)
			}
		}
		if strings.Contains(all, "Probe") || strings.Contains(all, "target_group") {
			t.Errorf("%s routes to a worker:\n%s", c.platform, all)
		}
		back, err := platforms.Read(folderOf(files[0]), files[0].Name, controller.Query{})
		if err != nil {
			t.Fatal(err)
		}
		got := summary(back)
		detection := back.Config.Traits().Detection
		if got != string(c.platform)+" 1-40 [{backlog 600}]" || detection != config.Traits().Detection {
			t.Errorf("%s is read back as %q, detecting in %v", c.platform, got, detection)
		}
	}
}
