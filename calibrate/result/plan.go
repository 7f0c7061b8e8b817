package result

import (
	"slices"
	"strings"
	"time"

	"github.com/setpoint/setpoint/internal/model"
	"github.com/setpoint/setpoint/internal/units"
)

// HoursInAMonth is a twelfth of a year, as clouds bill it.
const HoursInAMonth = 730

// Plan is a capacity plan.
type Plan struct {
	Growth Growth `json:"growth"`
	// Price is that of a replica for an hour.
	Price *Money `json:"price,omitempty"`
	Zones int    `json:"zones"`
	// Safety is the share of capacity that the classic sum plans on.
	Safety units.Share `json:"safety"`
	Surge  units.Share `json:"surge"`
	// Months starts with the loads as they are, as month 0. Total is over the months after it.
	Months []Month `json:"months"`
	Total  Spend   `json:"total"`
	// Settings are those of month 0.
	Settings Settings    `json:"settings"`
	Own      *OwnMax     `json:"ownMax,omitempty"`
	Limits   []PlanLimit `json:"limits,omitempty"`
	Events   []Event     `json:"events,omitempty"`
	Sizes    []Size      `json:"sizes,omitempty"`
	Notes    []string    `json:"notes,omitempty"`
	// Stale says that month 0 rests on an old trace.
	Stale string `json:"staleTraffic,omitzero"`
}

// PlanVerdict is failed if any month or event cannot be served. It is inconclusive if a month has no room for a
// surge, or something that could overturn it is unknown. The exit code is [Result.Overall], which sees only month 0.
func (r *Result) PlanVerdict() Verdict {
	switch p := r.Plan; {
	case p.First(Unserved) != nil || p.FirstUnservedEvent() != nil:
		return Failed
	case p.First(NoHeadroom) != nil, r.Profile.Ceiling == nil, p.Stale != "":
		return Inconclusive
	}
	return Passed
}

// First is the earliest month with an outlook, or nil.
func (p *Plan) First(o Outlook) *Month {
	i := slices.IndexFunc(p.Months, func(m Month) bool { return m.Outlook == o })
	if i < 0 {
		return nil
	}
	return &p.Months[i]
}

// Last is the month in which the plan ends.
func (p *Plan) Last() Month { return p.Months[len(p.Months)-1] }

// FirstUnservedEvent is the earliest event that cannot be served, or nil.
func (p *Plan) FirstUnservedEvent() *Event {
	var first *Event
	for i, e := range p.Events {
		if e.Outlook == Unserved && (first == nil || e.Month < first.Month) {
			first = &p.Events[i]
		}
	}
	return first
}

// TightestLimit allows the least of the limits that are reached in a month. It is nil if none is.
func (p *Plan) TightestLimit(month int) *PlanLimit {
	var tightest *PlanLimit
	for i, l := range p.Limits {
		reached := l.Month != nil && *l.Month == month
		if reached && (tightest == nil || l.Allows < tightest.Allows) {
			tightest = &p.Limits[i]
		}
	}
	return tightest
}

// Growth is the share by which the loads grow each month. A trend has a 90% interval.
type Growth struct {
	Source model.Source `json:"source"`
	Rate   units.Share  `json:"perMonth"`
	Low    units.Share  `json:"low"`
	High   units.Share  `json:"high"`
	// From says what a trend was fitted to.
	From string `json:"from,omitzero"`
}

// Outlook is how much of its demand a fleet can meet.
type Outlook string

// The outlooks.
const (
	Served     Outlook = "served"
	NoHeadroom Outlook = "no-headroom" // the peak is served, and a surge on it is not
	Unserved   Outlook = "cannot-be-served"
)

// Name is the outlook's in a sentence.
func (o Outlook) Name() string { return strings.ReplaceAll(string(o), "-", " ") }

// Spend is what an autoscaled fleet uses, beside a fixed one sized for the peak.
type Spend struct {
	ReplicaHours float64 `json:"replicaHours"`
	FixedHours   float64 `json:"fixedReplicaHours"`
	Cost         *Money  `json:"cost,omitempty"`
	FixedCost    *Money  `json:"fixedCost,omitempty"`
}

// SavedHours is the replica-hours that autoscaling saves.
func (s Spend) SavedHours() float64 { return s.FixedHours - s.ReplicaHours }

// Month is one row of a plan.
type Month struct {
	Month int        `json:"month"`
	Date  time.Time  `json:"date"`
	Peak  units.Rate `json:"peakRps"`
	// PeakLow and PeakHigh are at the ends of a trend's interval.
	PeakLow  units.Rate `json:"peakLowRps,omitzero"`
	PeakHigh units.Rate `json:"peakHighRps,omitzero"`
	Outlook  Outlook    `json:"outlook"`
	// Why says what is in the way of any other outlook than served.
	Why string `json:"why,omitzero"`
	// Needed is the fewest replicas that serve the peak, and ForZone the fewest that do with a zone
	// lost. Each is absent where the limits allow no such fleet.
	Needed  int `json:"replicasNeeded,omitzero"`
	ForZone int `json:"replicasToLoseAZone,omitzero"`
	// Extrapolated is set if that is more than were ever measured together.
	Extrapolated bool `json:"extrapolated,omitzero"`

	Signal model.Signal `json:"signal"`
	Target float64      `json:"target"`
	Min    int          `json:"min"`
	Max    int          `json:"max"`
	// AtPeak is the fleet that those settings keep at the peak, and Fixed the fixed one.
	AtPeak int `json:"replicasAtPeak"`
	Fixed  int `json:"fixedReplicas"`
	// Classic is the peak over capacity times the safety factor, and Implied the factor that gives AtPeak.
	Classic int         `json:"classicReplicas"`
	Implied units.Share `json:"impliedSafety,omitzero"`
	Spend
}

// ZoneShortfall is how many more replicas the peak needs if a zone is to be lost. It is not possible
// where the limits allow no such fleet.
func (m Month) ZoneShortfall() (replicas int, possible bool) {
	return max(0, m.ForZone-m.AtPeak), m.ForZone != 0
}

// PlanLimit is something that caps the fleet.
type PlanLimit struct {
	Kind LimitKind `json:"kind"`
	// Of names what has it, if that is not the database.
	Of string `json:"of,omitzero"`
	// What says how large it is, and Allows what can be served within it at the SLO.
	What   string     `json:"what"`
	Allows units.Rate `json:"allowsRps"`
	// Month is the first whose peak is more than that, and SurgeMonth the first in which a surge is.
	// Earliest and Latest are Month at the ends of a trend's interval. Each is absent if it is after the plan.
	Month      *int `json:"month,omitempty"`
	SurgeMonth *int `json:"surgeMonth,omitempty"`
	Earliest   *int `json:"earliestMonth,omitempty"`
	Latest     *int `json:"latestMonth,omitempty"`
	// Factor is how many times as much it takes to last the plan with a surge to spare,
	// and More says that in its own terms.
	Factor float64 `json:"factorNeeded,omitzero"`
	More   string  `json:"more,omitzero"`
}

// OwnMax is the max that runs today, what it serves at the SLO, and the first month whose peak is more.
type OwnMax struct {
	Max    int        `json:"max"`
	Allows units.Rate `json:"allowsRps"`
	Month  *int       `json:"month,omitempty"`
}

// LimitKind is what runs out.
type LimitKind string

// The kinds of limit.
const (
	Throughput  LimitKind = "database-throughput"
	Connections LimitKind = "database-connections"
	Quota       LimitKind = "quota"
)

var limitNames = map[LimitKind]string{
	Throughput:  "Database throughput",
	Connections: "Database connections",
	Quota:       "Quota",
}

// Name is the limit's in a table.
func (l PlanLimit) Name() string {
	if l.Of != "" {
		return "Throughput of " + l.Of
	}
	return limitNames[l.Kind]
}

// Event is a known occasion, and the schedule for it.
type Event struct {
	Name  string     `json:"name"`
	Month int        `json:"month"`
	Peak  units.Rate `json:"peakRps"`
	// Replicas is the min to set, and is absent if the event cannot be served.
	Outlook  Outlook `json:"outlook"`
	Why      string  `json:"why,omitzero"`
	Replicas int     `json:"replicas,omitzero"`
	// Lead is how long before it they are ordered. From and To are absent for an event with no date.
	Lead units.Seconds `json:"leadSeconds"`
	For  units.Seconds `json:"seconds"`
	From time.Time     `json:"from,omitzero"`
	To   time.Time     `json:"to,omitzero"`
	// Schedule is for a scenario, where the event is under a day long.
	Schedule     *Schedule `json:"schedule,omitempty"`
	ReplicaHours float64   `json:"replicaHours,omitzero"`
	Cost         *Money    `json:"cost,omitempty"`
}

// Size is what it takes to serve the plan with replicas of one size.
type Size struct {
	CPU units.Cores `json:"cpuCores"`
	// Why says that the size could not be measured or cannot serve, and the rest is then absent.
	Why      string          `json:"why,omitzero"`
	Capacity *model.Capacity `json:"capacity,omitempty"`
	// CoreHours is a month's, on average. It is Cheapest if no other's is lower, and Tied if that is within the noise.
	CoreHours float64 `json:"coreHours,omitzero"`
	Cost      *Money  `json:"cost,omitempty"`
	Cheapest  bool    `json:"cheapest,omitzero"`
	Tied      bool    `json:"tied,omitzero"`
	// Memory is the request to set. Rate is what each replica serves at the target,
	// and Busy its CPU then as a share of its size.
	Memory units.Bytes `json:"memoryBytes,omitzero"`
	Rate   units.Rate  `json:"targetRps,omitzero"`
	Busy   units.Share `json:"targetCpuShare,omitzero"`
}

// PerCore is the capacity of a core at a size that was measured.
func (s Size) PerCore() units.Rate { return s.Capacity.RPS / units.Rate(s.CPU) }

// hasItsMonths reports whether the months are numbered in order, and include each one that is named.
func (p *Plan) hasItsMonths() bool {
	for i, m := range p.Months {
		if m.Month != i {
			return false
		}
	}
	var named []*int
	if p.Own != nil {
		named = append(named, p.Own.Month)
	}
	for _, l := range p.Limits {
		named = append(named, l.Month, l.SurgeMonth, l.Earliest, l.Latest)
	}
	for _, e := range p.Events {
		named = append(named, &e.Month)
	}
	missing := func(month *int) bool { return month != nil && (*month < 0 || *month >= len(p.Months)) }
	return len(p.Months) > 1 && !slices.ContainsFunc(named, missing)
}
