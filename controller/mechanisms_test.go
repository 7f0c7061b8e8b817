package controller_test

import (
	"math"
	"testing"
	"time"

	"github.com/setpoint/setpoint/controller"
	"github.com/setpoint/setpoint/internal/model"
	"github.com/setpoint/setpoint/internal/testbed"
)

const day = 24 * time.Hour

func TestSizingVectors(t *testing.T) {
	testbed.Vectors(t, "proportional", func(in struct {
		Capacity       int
		Metric, Target float64
	}) int {
		return controller.Proportional(in.Capacity, in.Metric, in.Target)
	})
	testbed.Vectors(t, "sizing", func(in struct {
		Demand, Factor float64
		Each           float64 `json:"per_instance"`
	}) int {
		return controller.Proportional(1, in.Demand, in.Each*in.Factor)
	})
}

func TestAPercentageIsCutTowardsZeroButNotToIt(t *testing.T) {
	for _, c := range []struct{ replicas, percent, want int }{
		{127, 10, 139}, {67, 1, 68}, {58, -1, 57}, {667, -1, 661}, {5, 0, 5},
	} {
		adjustment := controller.Adjustment{Change: controller.Percent, Amount: c.percent}
		if got := adjustment.Apply(c.replicas); got != c.want {
			t.Errorf("%d%% on %d gives %d, want %d", c.percent, c.replicas, got, c.want)
		}
	}
}

func TestSeries(t *testing.T) {
	s := controller.Series{Keep: 20 * time.Second}
	for i := 1; i <= 1000; i++ {
		s.Add(time.Duration(2*i)*time.Second, float64(i), i != 993)
	}
	for _, c := range []struct {
		end, span time.Duration
		mean      float64
		complete  bool
	}{
		{2000, 2, 1000, true},
		{1999, 2, 999.5, true},
		{2000, 14, 997, true},
		{2000, 15, 996.733333, false},
		{1984, 4, 991.5, true},
	} {
		if mean, complete := s.Mean(c.end*time.Second, c.span*time.Second); mean != c.mean || complete != c.complete {
			t.Errorf("%d s up to %d s: %v, %v", c.span, c.end, mean, complete)
		}
	}
}

func TestAScheduleAcrossMidnightAndAChangeOfClocks(t *testing.T) {
	// Berlin is an hour ahead of UTC until 31 March 2024, and then two.
	calendar := controller.Calendar{Epoch: time.Date(2024, time.March, 23, 0, 0, 0, 0, time.UTC)}
	floors := calendar.Floors(nil, []model.Schedule{
		{From: 22 * 60, To: 60, Days: []time.Weekday{time.Friday}, Zone: "Europe/Berlin", Min: 7},
	})
	for _, c := range []struct {
		at   time.Duration
		want int
	}{
		{-time.Minute, 7},
		{0, 0},
		{6*day + 20*time.Hour, 0},
		{6*day + 21*time.Hour, 7},
		{7*day + 21*time.Hour, 0},
		{13*day + 20*time.Hour, 7},
	} {
		if got := floors.At(c.at); got != c.want {
			t.Errorf("at %v the floor is %d", calendar.Date(c.at), got)
		}
	}
}

func TestTheForecastLearnsDaysAndThenWeeks(t *testing.T) {
	// 1,000/s from 09:00 to 17:00 on five days of seven, and otherwise 100/s.
	rate := func(t time.Duration) float64 {
		if hour := math.Mod(t.Hours(), 24); t/day%7 < 5 && hour > 9 && hour <= 17 {
			return 1000
		}
		return 100
	}
	f := controller.Start{}.Forecast(time.Hour, 1)
	want := map[time.Duration]int{
		8*time.Hour + 50*time.Minute:       0,
		day + 8*time.Hour:                  1,
		day + 8*time.Hour + 50*time.Minute: 10,
		5*day + 12*time.Hour:               10,
		12*day + 12*time.Hour:              1,
	}
	for now := time.Minute; now < 14*day; now += time.Minute {
		o := controller.Observation{Totals: controller.Readings{{Signal: model.RPS, Value: rate(now)}}}
		f.Learn(now, o, model.RPS, 100)
		if n, checked := want[now]; checked && f.Need(15*time.Minute) != n {
			t.Errorf("at %v it expects to need %d, want %d", now, f.Need(15*time.Minute), n)
		}
	}
}
