package loadgen

import (
	"context"
	"fmt"
	"time"
)

// answer is what came of sending a request.
type answer struct {
	Reply
	// err is set if there was no reply.
	err error
	// wrong is the check or the capture that a reply with an expected status failed.
	wrong fmt.Stringer
	// refused is set if it was its session that was turned away.
	accepted, refused bool
}

// flow sends steps in turn, and has what each leaves for the next.
type flow struct {
	sender Sender
	// choose draws its values.
	choose  func(n int64) int64
	values  []string
	cookies jar
	// captured is set once any of the values has come from an answer.
	captured bool
	// users is nil where nobody logs in. The session is taken at the first step.
	users   *users
	session *session
}

// restart readies it for another flow, and keeps its memory.
func (f *flow) restart() {
	f.values = f.values[:0]
	f.cookies = jar{}
	f.captured = false
	f.session = nil
}

// begin draws a step's values. It comes once before any number of attempts.
func (f *flow) begin(step *Request) {
	if f.users != nil && len(f.values) == 0 {
		f.values = append(f.values, make([]string, f.users.values)...)
	}
	f.values = step.Draw(f.values, f.choose)
}

// send makes one attempt. If its session is refused, it logs in again and repeats that, as a client would.
func (f *flow) send(ctx context.Context, call Call) answer {
	if f.users == nil {
		return f.exchange(ctx, call)
	}
	if f.session == nil {
		if err := f.join(f.users.any(ctx, call, f.choose)); err != nil {
			return answer{err: err}
		}
	}
	call.Read = call.Read || len(f.users.Refusal) > 0
	sent := time.Now()
	a := f.exchange(ctx, call)
	if !a.refused {
		if a.accepted {
			f.users.noteAccepted(f.session, sent)
		}
		return a
	}
	if err := f.join(f.users.replace(ctx, call, f.session)); err != nil {
		return answer{err: err}
	}
	return f.exchange(ctx, call)
}

func (f *flow) join(s *session, err error) error {
	if err != nil {
		return err
	}
	f.session = s
	f.cookies = s.cookies
	copy(f.values, s.values)
	return nil
}

// exchange sends a step with the flow's values, and adds to them if its answer is right.
func (f *flow) exchange(ctx context.Context, call Call) (a answer) {
	step := call.Request
	call.Request, a.err = step.Fill(f.values)
	if a.err != nil {
		return a
	}
	call.Cookies = f.cookies.header(call.Request.Path)
	call.Read = call.Read || len(step.Checks)+len(step.Captures) > 0
	a.Reply, a.err = f.sender.Send(ctx, call)
	if a.err != nil {
		return a
	}
	a.Reply = a.unzipped()
	f.cookies.keep(call.Request.Path, a.Header)
	expected := step.Accepts(a.Status)
	a.refused = f.users != nil && f.users.refusedBy(a.Reply, expected)
	if !expected || a.refused {
		return a
	}
	a.wrong = f.inspect(step, a.Reply)
	a.accepted = a.wrong == nil
	return a
}

// inspect returns the first check or capture that a reply fails.
func (f *flow) inspect(step *Request, reply Reply) fmt.Stringer {
	for i := range step.Checks {
		if c := &step.Checks[i]; !c.passes(reply, f.values) {
			return c
		}
	}
	values := f.values
	for i := range step.Captures {
		c := &step.Captures[i]
		value, _ := c.in(reply)
		if value == "" {
			return c
		}
		values = append(values, value)
	}
	f.values = values
	f.captured = f.captured || len(step.Captures) > 0
	return nil
}
