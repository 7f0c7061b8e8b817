package calibrate_test

import (
	"maps"
	"math"
	"strings"
	"testing"

	"github.com/setpoint/setpoint/calibrate"
	"github.com/setpoint/setpoint/calibrate/result"
	"github.com/setpoint/setpoint/calibrate/whatif"
	"github.com/setpoint/setpoint/internal/model"
	"github.com/setpoint/setpoint/scenarios"
)

type dials = map[string]float64

func shop(t testing.TB) whatif.Subject {
	t.Helper()
	r, err := scenarios.RecordedShop()
	if err != nil {
		t.Fatal(err)
	}
	stored, err := scenarios.FromResult(r)
	if err != nil {
		t.Fatal(err)
	}
	s, err := calibrate.Explore(stored, r)
	if err != nil {
		t.Fatal(err)
	}
	return s
}

func ask(t *testing.T, q result.Question) *result.Answer {
	t.Helper()
	a, err := shop(t).Answer(t.Context(), q)
	if err != nil {
		t.Fatalf("%+v: %v", q, err)
	}
	return a
}

func TestAnEmptyQuestionIsTheRecommendation(t *testing.T) {
	a := ask(t, result.Question{})
	r, _ := scenarios.RecordedShop() // ask has read it
	if !result.SameStored(a.Tried.Settings, r.Recommendation.Settings) || a.Test != result.Passed || a.Thrashes {
		t.Errorf("it tried %+v, and says %q", a.Tried.Settings, a.Outcome)
	}
}

func TestALoadThatPassesByRecoveringIsNotSaidToMeetTheSLO(t *testing.T) {
	a := ask(t, result.Question{Load: "launch", Dials: dials{"startup": 30, "min": 2}})
	if a.Tried.Verdict != result.Passed || !strings.Contains(a.Outcome, "the SLO is missed for") {
		t.Errorf("it %s, and says %q", a.Tried.Verdict, a.Outcome)
	}
}

func TestReadyReplicasFollowThoseAskedForByTheStartUp(t *testing.T) {
	a := ask(t, result.Question{Load: "launch", Dials: dials{"startup": 90}})
	if lag := a.Ready[1][0] - a.Desired[1][0]; lag < 10 || a.Ready[1][1] != a.Desired[1][1] {
		t.Errorf("it asks for %v, and has %v", a.Desired, a.Ready)
	}
}

func TestWhatIsTunedPassesTheTest(t *testing.T) {
	for _, platform := range []model.Platform{model.Builtin, model.HPA, model.ECS} {
		q := result.Question{Platform: platform, Dials: dials{"startup": 20}}
		tuned, err := shop(t).Tune(t.Context(), q)
		if err != nil {
			t.Fatalf("%s: %v", platform, err)
		}
		maps.Copy(q.Dials, tuned)
		if a := ask(t, q); a.Test != result.Passed {
			t.Errorf("%s at %v: %s", platform, q.Dials, a.Outcome)
		}
	}
}

func TestEachDialDoesWhatItSays(t *testing.T) {
	breach := func(d dials) float64 { return float64(ask(t, result.Question{Load: "launch", Dials: d}).Tried.Breach) }
	slow := breach(dials{"startup": 90})
	for name, holds := range map[string]bool{
		"a slow start lengthens a breach": slow > breach(nil)+30,
		"a larger spike does":             breach(dials{"spike": 2}) > breach(nil),
		"a low max does":                  breach(dials{"max": 3}) > 290,
		"a high min ends it":              breach(dials{"startup": 90, "min": 6}) == 0,
		"a schedule ends it":              breach(dials{"startup": 90, "scheduleMin": 6}) == 0,
		"a warm pool shortens it":         breach(dials{"startup": 90, "warmPool": 5}) < slow-30,
	} {
		if !holds {
			t.Errorf("want that %s", name)
		}
	}
	a := ask(t, result.Question{Dials: dials{"min": 5, "max": 5}})
	if math.Round(float64(a.Tried.ReplicaSeconds)/3600) != 5*24 || !strings.Contains(a.Config.Content, "min: 5") {
		t.Errorf("five replicas took %s of a day, with %s", a.Tried.ReplicaSeconds, a.Config.Content)
	}
}

func TestEveryPlatformAnswersAtTheEndsOfItsDials(t *testing.T) {
	for _, platform := range ask(t, result.Question{}).Platforms {
		low, high := dials{}, dials{}
		for _, d := range ask(t, result.Question{Load: "launch", Platform: platform}).Dials {
			low[d.Key], high[d.Key] = d.Least, d.Most
		}
		delete(high, "scheduleTo")
		for _, d := range []dials{low, high} {
			a := ask(t, result.Question{Load: "launch", Platform: platform, Dials: d})
			if a.Tried.Requests == 0 || a.Config.Content == "" {
				t.Errorf("%s at %v gave nothing", platform, d)
			}
		}
	}
}

func TestQuestionsThatAreRefused(t *testing.T) {
	for want, q := range map[string]result.Question{
		"Max is 1e+09: want 1 to": {Dials: dials{"max": 1e9}},
		"Target is NaN":           {Dials: dials{"target": math.NaN()}},
		"Spike size is +Inf":      {Dials: dials{"spike": math.Inf(1)}},
		"want a whole number":     {Dials: dials{"min": 2.5}},
		"want at most max":        {Dials: dials{"min": 9, "max": 3}},
		"hpa has no setting":      {Platform: model.HPA, Dials: dials{"warmPool": 1}},
		"no load named":           {Load: "night"},
		"no platform":             {Platform: "azure"},
		"cannot be simulated on":  {Signal: "backlog"},
	} {
		if _, err := shop(t).Answer(t.Context(), q); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("want %q, got %v", want, err)
		}
	}
}
