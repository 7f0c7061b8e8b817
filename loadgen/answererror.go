package loadgen

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"
	"unicode"

	"github.com/setpoint/setpoint/internal/model"
	"github.com/setpoint/setpoint/internal/redact"
)

// AnswerError is a request that did not get an answer it expects. Nothing in it shows a captured value or a cookie.
type AnswerError struct {
	// Problem is one line, with nothing of the answer. Exchange is the request and the start of the answer.
	Problem, Exchange, Advice string
	// InputError is set if the answer points at the request, not at the service.
	InputError bool

	// stray is set if a second try might go better.
	stray   bool
	inLogin bool
}

func (e *AnswerError) Error() string {
	return strings.TrimSpace(e.Problem + "\n\n" + e.Exchange + "\n\n" + e.Advice)
}

// Is makes that of a login errNoLogin.
func (e *AnswerError) Is(target error) bool { return e.inLogin && target == errNoLogin }

func mayBeStray(err error) bool {
	answer, ok := errors.AsType[*AnswerError](err)
	return ok && answer.stray
}

// explain takes the answer to the flow's latest step. where names that step.
func (f *flow) explain(where string, step *Request, a answer, inLogin bool) *AnswerError {
	if login, failed := errors.AsType[*AnswerError](a.err); failed {
		return login
	}
	e := &AnswerError{InputError: a.InputError, stray: !a.InputError, inLogin: inLogin}
	_, unsendable := errors.AsType[model.InputError](a.err)
	switch {
	case a.err != nil:
		e.Problem = where + " got no answer"
		e.Advice = model.TLSAdvice(a.err)
		e.InputError = e.Advice != "" || unsendable || errors.Is(a.err, errUnfit)
		e.stray = !e.InputError
	case a.wrong != nil:
		e.Problem = fmt.Sprintf("%s got a wrong answer: %s", where, a.wrong)
		e.InputError, e.stray = true, true
	case a.refused:
		e.Problem = where + " was refused, even with a new session"
		e.Advice = "Check that the login really succeeds, that the request sends what it captured, " +
			"and that a session is good on every replica."
		e.InputError, e.stray = true, false
	default:
		e.Problem = fmt.Sprintf("%s did not get the status it expects (%s)", where, expected(step))
		if e.InputError {
			e.Advice = "Correct the request in the scenario, or list this status under its `expect`."
		}
	}
	private := inLogin || f.users != nil || len(step.Captures) > 0 || f.captured
	hide := f.hider(step, a, private)
	shown := step
	if filled, err := step.Fill(f.values); err == nil && !private {
		shown = filled // the values that it drew are often what is wrong
	}
	e.Exchange = describeRequest(shown, step.Header) + "\n" + describeAnswer(a, hide)
	return e
}

func expected(r *Request) string {
	switch {
	case len(r.Expect) > 0:
		return strings.Trim(fmt.Sprint(r.Expect), "[]")
	case r.IsGRPC():
		return "OK"
	}
	return "any 2xx"
}

// hider takes out of an answer all that the flow knows to be secret. Where there are secrets, it also takes out
// whatever looks like one, since a capture that has failed would leave its token to be seen.
func (f *flow) hider(step *Request, a answer, private bool) func(string) string {
	const hidden = "(hidden)"
	var secrets []string
	if private {
		secrets = slices.Clone(f.values)
	}
	for _, c := range step.Captures {
		value, _ := c.in(a.Reply)
		secrets = append(secrets, value)
	}
	for _, c := range slices.Concat(f.cookies.sentTo(step.Path), cookiesIn(a.Header)) {
		secrets = append(secrets, c.Value)
	}
	standIns := map[string]string{}
	for _, secret := range secrets {
		if secret != "" && len(secret) <= shownOfBody {
			standIns[strings.ToValidUTF8(secret, "")] = hidden
		}
	}
	delete(standIns, "")
	return func(text string) string {
		text = redact.Hide(text, standIns)
		if !private {
			return text
		}
		text = redact.Credentials(text, hidden)
		return redact.Tokens(text, func(string) string { return hidden })
	}
}

// describeRequest takes the headers as they were written, since a drawn one may be a user's token.
func describeRequest(r *Request, header http.Header) string {
	text := "> " + r.String() + "\n"
	for _, name := range slices.Sorted(maps.Keys(header)) {
		text += "> " + name + ": " + strings.Join(header[name], ", ") + "\n"
	}
	if len(r.Body) > 0 {
		text += fmt.Sprintf("> (a body of %d bytes)\n", len(r.Body))
	}
	return text
}

// shownOfBody is a limit, in bytes.
const shownOfBody = 1024

func describeAnswer(a answer, hide func(string) string) string {
	if a.err != nil {
		return "< no answer: " + hide(a.err.Error())
	}
	text := cmp.Or(a.StatusName, a.status()+" "+http.StatusText(a.Status)) + "\n"
	if to := a.Header.Get("Location"); to != "" {
		text += "Location: " + hide(to) + "\n"
	}
	const searched = 16 * shownOfBody // enough for a secret that starts in what is shown to end in it
	body := hide(string(a.Body[:min(len(a.Body), searched)]))
	if len(body) > shownOfBody {
		// It is cut between words, since half of a value from the environment could not be recognised and hidden.
		between := func(r rune) bool { return unicode.IsSpace(r) || strings.ContainsRune(`"<>`, r) }
		body = body[:strings.LastIndexFunc(body[:shownOfBody], between)+1] + " …"
	}
	return "< " + strings.ReplaceAll(strings.TrimSpace(text+body), "\n", "\n< ")
}
