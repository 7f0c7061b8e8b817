package loadgen

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/setpoint/setpoint/internal/units"
)

// session is one login of one user. Only its cookies change.
type session struct {
	user    *user
	values  []string
	cookies jar
	began   time.Time
	// lifetime is zero unless it was stated.
	lifetime time.Duration
	// renewAt is the share of its lifetime after which it is replaced. They differ, so that logins spread out.
	renewAt float64
}

type user struct {
	number int64
	// session is nil before its first login. It stays if the next one fails, as in an outage.
	session *session
	// latest is its login that is under way, or else its last.
	latest *attempt
}

// attempt is one login. The rest is set once done is closed.
type attempt struct {
	// afterRefusal keeps the user's session from being used meanwhile.
	afterRefusal bool

	done    chan struct{}
	session *session
	err     error
	ended   time.Time
}

// All of these are assumed.
const (
	// A session is renewed between the first two shares of its lifetime, and not used after the third.
	earliestRenewal, latestRenewal, lastUse = 0.75, 0.9, 0.95
	// mostRenewing is the logins at once that no request is waiting for. More would be a load of their own.
	mostRenewing = 2
	// loginPause is how long a user whose login has failed waits to try again.
	loginPause = time.Second
)

var errNoLogin = errors.New("a login failed")

// users keep their sessions from one attack to the next.
type users struct {
	*Login
	sender Sender
	// ctx ends with the generator, since a login outlives the request that began it.
	ctx    context.Context
	values int
	// These count what an attack has yet to book, as Window has them.
	logins, earlyRefusals atomic.Int64

	mu       sync.Mutex
	all      []*user
	underWay int
	// accepted is the greatest age at which a session was, and refused the least above that at which one was not.
	accepted, refused time.Duration
}

// newUsers has those of one part of the load, and at least one.
func newUsers(ctx context.Context, l *Login, sender Sender, part Part) *users {
	u := &users{Login: l, sender: sender, ctx: ctx, values: l.values()}
	for n := part.Index % l.Users; n < l.Users; n += max(1, part.Of) {
		u.all = append(u.all, &user{number: int64(n)})
	}
	return u
}

// any returns a session for a new flow. It passes over users who have none, so that a request waits for
// a login only when nobody has one.
func (u *users) any(ctx context.Context, call Call, choose func(n int64) int64) (*session, error) {
	u.mu.Lock()
	from := int(choose(int64(len(u.all))))
	for i := range u.all {
		who := u.all[(from+i)%len(u.all)]
		usable, due := u.state(who.session)
		if a := who.latest; a != nil && a.afterRefusal && a.ended.IsZero() {
			continue
		}
		if due && u.underWay < mostRenewing {
			u.logIn(who, call)
		}
		if s := who.session; usable {
			u.mu.Unlock()
			return s, nil
		}
	}
	a := u.logIn(u.all[from], call)
	u.mu.Unlock()
	return a.wait(ctx, call.Timeout)
}

// state says whether a session can be used, and whether it is due to be renewed. The caller holds the lock.
func (u *users) state(s *session) (usable, due bool) {
	if s == nil {
		return false, true
	}
	age := time.Since(s.began)
	switch {
	case u.refused > 0 && (s.lifetime == 0 || u.refused < s.lifetime):
		// Each guess is accepted or refused, and so narrows the next.
		guess := (u.accepted + u.refused) / 2
		return true, age > units.Times(guess, s.renewAt)
	case s.lifetime > 0:
		return age < units.Times(s.lifetime, lastUse), age > units.Times(s.lifetime, s.renewAt)
	}
	return true, false
}

func (u *users) noteAccepted(s *session, sent time.Time) {
	u.mu.Lock()
	defer u.mu.Unlock()
	u.accepted = max(u.accepted, sent.Sub(s.began))
	if u.refused <= u.accepted { // so it was refused for something other than its age
		u.refused = 0
	}
}

// replace returns the same user's next session, for one that was refused.
func (u *users) replace(ctx context.Context, call Call, old *session) (*session, error) {
	age := time.Since(old.began)
	u.mu.Lock()
	who := old.user
	if newer := who.session; newer != old {
		u.mu.Unlock()
		return newer, nil
	}
	a := u.logIn(who, call)
	first := !a.afterRefusal
	a.afterRefusal = true
	u.mu.Unlock()
	s, err := a.wait(ctx, call.Timeout)
	if err == nil && first { // a service that is down refuses every session, and that says nothing of their age
		u.noteRefused(age)
	}
	return s, err
}

func (u *users) noteRefused(age time.Duration) {
	const shortestLifetime = 2 * time.Second // assumed
	u.mu.Lock()
	defer u.mu.Unlock()
	if age > max(u.accepted, shortestLifetime) {
		u.refused = min(age, cmp.Or(u.refused, age))
	} else {
		u.earlyRefusals.Add(1)
	}
}

// logIn starts a login, unless one is under way or has just failed. The caller holds the lock.
func (u *users) logIn(who *user, call Call) *attempt {
	if a := who.latest; a != nil && (a.ended.IsZero() || a.err != nil && time.Since(a.ended) < loginPause) {
		return a
	}
	a := &attempt{done: make(chan struct{})}
	who.latest = a
	u.underWay++
	go func() {
		defer close(a.done)
		s, err := u.open(who, call)
		u.mu.Lock()
		defer u.mu.Unlock()
		u.underWay--
		a.session, a.err = s, err
		a.ended = time.Now()
		who.session = cmp.Or(s, who.session)
	}()
	return a
}

func (a *attempt) wait(ctx context.Context, timeout time.Duration) (*session, error) {
	select {
	case <-a.done:
		return a.session, a.err
	case <-time.After(timeout):
		return nil, os.ErrDeadlineExceeded
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	}
}

// open sends the steps of a login.
func (u *users) open(who *user, like Call) (*session, error) {
	f := flow{sender: u.sender, cookies: newJar(), choose: func(n int64) int64 { return who.number % n }}
	s := &session{user: who, renewAt: earliestRenewal + (latestRenewal-earliestRenewal)*rand.Float64()}
	for i := range u.Steps {
		step := &u.Steps[i]
		f.begin(step)
		drawn := len(f.values)
		s.began = time.Now()
		u.logins.Add(1)
		a := f.send(u.ctx, Call{Addr: like.Addr, Request: step, Timeout: max(like.Timeout, patience), Read: true})
		if !a.accepted {
			where := fmt.Sprintf("step %d of the login of user %d", i+1, who.number+1)
			return nil, f.explain(where, step, a, true)
		}
		s.lifetime = cmp.Or(u.Lifetime, statedLifetime(a.Reply, f.values[drawn:]), s.lifetime)
	}
	s.values = f.values
	s.cookies = f.cookies
	return s, nil
}

// LogIn gives a session to each user who has none, so that those logins are in no measurement.
func (g *Generator) LogIn(ctx context.Context, addr string) error {
	u := g.users
	if u == nil {
		return nil
	}
	logins, ctx := errgroup.WithContext(ctx)
	logins.SetLimit(mostRenewing)
	for _, who := range u.all {
		logins.Go(func() error { return u.ensure(ctx, who, Call{Addr: addr, Timeout: g.traffic.Timeout}) })
	}
	return logins.Wait()
}

func (u *users) ensure(ctx context.Context, who *user, call Call) (err error) {
	for range attempts {
		u.mu.Lock()
		if who.session != nil || ctx.Err() != nil {
			u.mu.Unlock()
			return context.Cause(ctx)
		}
		a := u.logIn(who, call)
		u.mu.Unlock()
		_, err = a.wait(ctx, time.Duration(len(u.Steps))*max(call.Timeout, patience))
		if !mayBeStray(err) {
			break
		}
		time.Sleep(loginPause)
	}
	return err
}
