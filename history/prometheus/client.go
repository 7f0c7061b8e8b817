package prometheus

import (
	"bytes"
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"regexp"
	"strings"
	"time"

	"github.com/prometheus/client_golang/api"
	v1 "github.com/prometheus/client_golang/api/prometheus/v1"
	"golang.org/x/net/http/httpguts"

	"github.com/setpoint/setpoint/internal/model"
	"github.com/setpoint/setpoint/internal/redact"
)

// Server is where to ask.
type Server struct {
	// URL may have a user and a password.
	URL     *url.URL
	Headers http.Header
	TLS     *model.TLS
}

// ParseURL keeps the text out of its error, since it may have a password.
func ParseURL(text string) (*url.URL, error) {
	u, err := url.Parse(strings.TrimSpace(text))
	if err != nil || u.Scheme != "http" && u.Scheme != "https" || u.Hostname() == "" {
		return nil, errors.New("want http:// or https:// and a host, such as http://localhost:9090")
	}
	return u, nil
}

// SetHeader keeps the value out of its error, since that may be a credential.
func (s *Server) SetHeader(name, value string) error {
	value = strings.TrimSpace(value)
	if value == "" || !httpguts.ValidHeaderFieldName(name) || !httpguts.ValidHeaderFieldValue(value) {
		return errors.New("want a name, a colon and a line of text")
	}
	if s.Headers == nil {
		s.Headers = http.Header{}
	}
	s.Headers.Set(name, value)
	return nil
}

// Address is the URL with nothing in it that could be secret.
func (s Server) Address() string {
	return (&url.URL{Scheme: s.URL.Scheme, Host: s.URL.Host, Path: s.URL.Path}).String()
}

// headers are all that each request carries.
func (s Server) headers() http.Header {
	all := http.Header{"User-Agent": {"Setpoint"}}
	if user := s.URL.User; user != nil {
		password, _ := user.Password()
		all.Set("Authorization", "Basic "+base64.StdEncoding.EncodeToString([]byte(user.Username()+":"+password)))
	}
	maps.Copy(all, s.Headers)
	return all
}

// hide takes the credentials out of what a server has said.
func (s Server) hide(text string) string {
	password, _ := s.URL.User.Password()
	secrets := []string{password}
	for _, values := range s.URL.Query() {
		secrets = append(secrets, values...)
	}
	for name, values := range s.headers() {
		if name != "User-Agent" {
			secrets = append(secrets, values[0], values[0][strings.LastIndex(values[0], " ")+1:])
		}
	}
	standIns := map[string]string{}
	for _, secret := range secrets {
		standIns[secret] = "[hidden]"
	}
	delete(standIns, "")
	return redact.Hide(text, standIns)
}

// requestTimeout is a stated limit, a little over Prometheus' own.
const requestTimeout = 150 * time.Second

func (s Server) connect() (v1.API, func(), error) {
	config, err := s.TLS.Config()
	if err != nil {
		return nil, nil, err
	}
	transport := &http.Transport{TLSClientConfig: config, ForceAttemptHTTP2: true}
	if s.URL.Scheme == "https" { // a proxy would see the credentials of any other request
		transport.Proxy = http.ProxyFromEnvironment
	}
	inner, err := api.NewClient(api.Config{Address: s.Address(), Client: &http.Client{
		Transport:     transport,
		Timeout:       requestTimeout,
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}})
	return v1.NewAPI(client{Client: inner, server: s}), transport.CloseIdleConnections, err
}

// client asks for whole answers, and refuses any other.
type client struct {
	api.Client
	server Server
}

// wholeAnswers are Thanos' and VictoriaMetrics' words for that. The last keeps times as they were asked for.
var wholeAnswers = url.Values{"partial_response": {"false"}, "deny_partial_response": {"1"}, "nocache": {"1"}}

var (
	isPartial  = regexp.MustCompile(`"isPartial"\s*:\s*true`)
	errPartial = errors.New("its answer was partial, and would give wrong figures: try again when all its stores are up")
)

// Do implements api.Client.
func (c client) Do(ctx context.Context, r *http.Request) (*http.Response, []byte, error) {
	query := r.URL.Query()
	maps.Copy(query, c.server.URL.Query())
	maps.Copy(query, wholeAnswers)
	r.URL.RawQuery = query.Encode()
	maps.Copy(r.Header, c.server.headers())
	resp, body, err := c.Client.Do(ctx, r)
	if named, ok := errors.AsType[*url.Error](err); ok {
		return resp, body, unreachable(named.Err)
	}
	if err != nil {
		return resp, body, err
	}
	return resp, body, refusal(resp, body)
}

func unreachable(err error) error {
	ownKeys := strings.NewReplacer("service.tls", "history.tls", "service.protocol", "its URL")
	advice := ownKeys.Replace(model.TLSAdvice(err))
	return UnreachableError{strings.TrimSpace(fmt.Sprintf("it cannot be reached: %v. %s", err, advice))}
}

// UnreachableError is for a server of which nothing can be asked.
type UnreachableError struct{ text string }

func (e UnreachableError) Error() string { return e.text }

// errTooMuch is a query that the server gave up on. It may manage a shorter time.
var errTooMuch = errors.New("it gave up")

// refusal is nil for an answer that the client library can be left to read.
func refusal(resp *http.Response, body []byte) error {
	switch code := resp.StatusCode; {
	case code == http.StatusUnauthorized, code == http.StatusForbidden:
		return UnreachableError{"it answered " + resp.Status + ": give its credentials or its tenant in a header"}
	case code/100 == http.StatusMultipleChoices/100:
		return UnreachableError{"it redirects, which is not followed: give the address of its API itself"}
	case code == http.StatusNotFound, code == http.StatusOK && !bytes.HasPrefix(bytes.TrimSpace(body), []byte("{")):
		return UnreachableError{"it has no Prometheus API there: " +
			"Mimir's is under /prometheus, and that of a VictoriaMetrics cluster under /select/ID/prometheus"}
	case code == http.StatusUnprocessableEntity,
		code >= http.StatusInternalServerError && code != http.StatusNotImplemented:
		return fmt.Errorf("%w with %s: %s", errTooMuch, resp.Status, bytes.Join(bytes.Fields(body), []byte(" ")))
	case isPartial.Match(body):
		return errPartial
	}
	return nil
}

// checkWarnings takes each as a sign of a partial answer, but for PromQL's remarks on a query.
func checkWarnings(warnings v1.Warnings) error {
	for _, w := range warnings {
		if !strings.HasPrefix(w, "PromQL info") {
			return fmt.Errorf("%w (it warned: %s)", errPartial, w)
		}
	}
	return nil
}
