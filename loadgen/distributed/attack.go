package distributed

import (
	"time"

	"github.com/setpoint/setpoint/internal/model"
	"github.com/setpoint/setpoint/internal/units"
	"github.com/setpoint/setpoint/loadgen"
)

// Attack is a plan that a Generator is sending. Its methods are those of loadgen.Attack.
type Attack struct {
	Began time.Time
	// Dropped is known after Wait: by address, the requests that failed on replicas that had been taken out.
	Dropped map[string]int

	generator *Generator
	agents    []*agent
	plan      loadgen.Plan
	late      []time.Duration
	release   func() bool
	byName    map[string]*loadgen.Window
}

func joined(parts []loadgen.Window) (all loadgen.Window) {
	for i := range parts {
		all.Join(&parts[i])
	}
	return all
}

// Peek merges the windows from one time to another as they stand.
func (a *Attack) Peek(from, to time.Duration) loadgen.Window {
	span := func(*agent) [2]time.Duration { return [2]time.Duration{from, to} }
	w := joined(ask[loadgen.Window](a.generator, a.agents, "Peek", span))
	w.Start, w.Length = from, max(w.Length, time.Nanosecond) // a Generator that is lost gives none
	return w
}

// Recent has the latencies that have become known since it was last asked.
func (a *Attack) Recent() loadgen.Window {
	return joined(ask[loadgen.Window](a.generator, a.agents, "Recent", nothing))
}

// Stop schedules no more requests.
func (a *Attack) Stop() { ask[bool](a.generator, a.agents, "Stop", nothing) }

// Wait returns the windows once every request has ended. They have a GeneratorFailure if any agent fell short.
func (a *Attack) Wait() []loadgen.Window {
	defer a.release()
	accounts := ask[Account](a.generator, a.agents, "Wait", nothing)
	if a.generator.ctx.Err() != nil {
		return a.lost()
	}
	return a.merge(accounts)
}

func (a *Attack) merge(accounts []Account) []loadgen.Window {
	// Agents that were stopped may be a window apart.
	count := len(accounts[0].Windows)
	for _, account := range accounts {
		count = min(count, len(account.Windows))
	}
	windows := make([]loadgen.Window, count)
	a.byName, a.Dropped = map[string]*loadgen.Window{}, map[string]int{}
	for i, account := range accounts {
		failure := a.fault(i, loadgen.Merge(account.Windows))
		for j := range windows {
			account.Windows[j].GeneratorFailure = failure
			windows[j].Join(&account.Windows[j])
		}
		for name, w := range account.ByName {
			if a.byName[name] == nil {
				a.byName[name] = new(loadgen.Window)
			}
			a.byName[name].Join(w)
		}
		for addr, n := range account.Dropped {
			a.Dropped[addr] += n
		}
	}
	return windows
}

// fault judges each agent by itself, since one among many would be lost in the total.
func (a *Attack) fault(agent int, all loadgen.Window) *model.Reason {
	const mostLagged = 0.05 // assumed
	reason := &model.Reason{Seen: model.Amounts{Count: agent + 1}, Limit: model.Amounts{Count: len(a.agents)}}
	switch lagged := units.Of(all.Lagged, max(20, all.Offered-all.Unsent)); {
	case a.late[agent] > max(a.generator.traffic.Latency/4, 50*time.Millisecond):
		reason.Code = model.GeneratorStartedLate
		reason.Seen.Time = units.InSeconds(a.late[agent])
	case lagged > mostLagged:
		reason.Code = model.GeneratorLate
		reason.Seen.Share = lagged
		reason.Seen.Rate = all.OfferedRate()
	default:
		return nil
	}
	return reason
}

// lost stands for what a lost Generator counted.
func (a *Attack) lost() (windows []loadgen.Window) {
	reason := &model.Reason{Code: model.GeneratorLost}
	for start := time.Duration(0); start < a.plan.Shape.Duration(); start += a.plan.Interval {
		windows = append(windows, loadgen.Window{Start: start, Length: a.plan.Interval, GeneratorFailure: reason})
	}
	return windows
}

// ByName has the outcomes of each kind of request in the mix. Call it after Wait.
func (a *Attack) ByName() map[string]*loadgen.Window { return a.byName }
