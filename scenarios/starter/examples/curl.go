package examples

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"regexp"
	"strings"

	"github.com/spf13/pflag"
	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/syntax"
)

var (
	prompt     = regexp.MustCompile(`(?m)^\s*\$ curl`)
	windowsCmd = regexp.MustCompile(`(?m)curl(\.exe)? \^"| \^$`)
	colour     = regexp.MustCompile(`\x1b\[[\d;]*m`)
	// fromWebPage has a space that does not break, where a shell needs one that does.
	fromWebPage = regexp.MustCompile(`curl\x{a0}|\x{a0}-`)
)

// asTyped undoes what copying from a terminal or a page does to commands.
func asTyped(data []byte) string {
	text := strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(colour.ReplaceAllString(string(data), ""))
	if fromWebPage.MatchString(text) {
		text = strings.ReplaceAll(text, "\u00a0", " ")
	}
	return prompt.ReplaceAllString(text, "curl")
}

// readCurl parses a shell's words, and runs nothing.
func readCurl(text string) (r Recording, err error) {
	if windowsCmd.MatchString(text) {
		return r, errors.New(`it is written for Windows' cmd: want the browser's "Copy as cURL (bash)"`)
	}
	script, err := syntax.NewParser().Parse(strings.NewReader(text), "")
	if err != nil {
		return r, fmt.Errorf("a shell could not read it: %w", err)
	}
	for node := range syntax.Preorder(script) {
		call, ok := node.(*syntax.CallExpr)
		if !ok || len(call.Args) == 0 || strings.TrimSuffix(call.Args[0].Lit(), ".exe") != "curl" {
			continue
		}
		request, err := readCommand(call)
		if errors.Is(err, errUpload) {
			r.LeftOut = append(r.LeftOut, fmt.Sprintf("the upload on line %d", call.Pos().Line()))
			continue
		}
		if err != nil {
			return r, fmt.Errorf("line %d: %w", call.Pos().Line(), err)
		}
		r.Requests = append(r.Requests, request)
	}
	return r, nil
}

var errUpload = errors.New("an upload")

// unset leaves every variable to the scenario's environment.
func unset(name string) string {
	if name == "IFS" {
		return ""
	}
	return Variable(name)
}

func readCommand(call *syntax.CallExpr) (Request, error) {
	config := &expand.Config{
		Env: expand.FuncEnviron(unset),
		CmdSubst: func(out io.Writer, _ *syntax.CmdSubst) error {
			_, err := io.WriteString(out, Variable(fmt.Sprint("OUTPUT_ON_LINE_", call.Pos().Line())))
			return err
		},
		ProcSubst: func(*syntax.ProcSubst) (string, error) { return "", errors.New("want a file in place of <(...)") },
	}
	words, err := expand.Fields(config, call.Args[1:]...)
	if err != nil {
		return Request{}, err
	}
	var c command
	flags := c.flags()
	if err := flags.Parse(words); err != nil {
		return Request{}, fmt.Errorf("%w: take it out", err)
	}
	addresses := append(flags.Args(), c.addresses...)
	if len(addresses) != 1 {
		return Request{}, fmt.Errorf("it has %d addresses: want one to a command", len(addresses))
	}
	return c.request(addresses[0])
}

// command has the options of curl that make a request what it is.
type command struct {
	Request
	addresses, data []string
	get, head, json bool
	upload          bool
}

// These options change nothing that is sent. Each is its name, and then its letter if it has one.
const (
	idleSwitches = "silent,s show-error,S verbose,v include,i show-headers insecure,k location,L fail,f fail-with-body " +
		"compressed globoff,g no-buffer,N remote-name,O progress-bar,# no-progress-meter http1.1 http2 http3 " +
		"http2-prior-knowledge ipv4,4 ipv6,6 path-as-is basic location-trusted"
	idleOptions = "output,o write-out,w max-time,m connect-timeout retry retry-delay cookie-jar,c dump-header,D " +
		"cacert cert,E key proxy,x noproxy resolve max-redirs user-agent,A referer,e"
)

func (c *command) flags() *pflag.FlagSet {
	flags := pflag.NewFlagSet("curl", pflag.ContinueOnError)
	flags.SetOutput(io.Discard)
	for _, option := range strings.Fields(idleSwitches) {
		name, letter, _ := strings.Cut(option, ",")
		flags.BoolP(name, letter, false, "")
	}
	on := func(options string, do func(value string)) {
		for _, option := range strings.Fields(options) {
			name, letter, _ := strings.Cut(option, ",")
			flags.FuncP(name, letter, "", func(value string) error {
				do(value)
				return nil
			})
		}
	}
	header := func(name, value string) { c.Headers = append(c.Headers, Header{name, strings.TrimSpace(value)}) }
	flags.BoolVarP(&c.get, "get", "G", false, "")
	flags.BoolVarP(&c.head, "head", "I", false, "")
	on(idleOptions, func(string) {})
	on("url", func(v string) { c.addresses = append(c.addresses, v) })
	on("request,X", func(v string) { c.Method = v })
	on("header,H", func(v string) {
		if name, value, _ := strings.Cut(v, ":"); strings.TrimSpace(value) != "" {
			header(strings.TrimSpace(name), value)
		}
	})
	on("cookie,b", func(v string) { header("Cookie", v) })
	on("user,u", func(string) { header("Authorization", "Basic "+Variable("BASIC_AUTH")) })
	on("oauth2-bearer", func(v string) { header("Authorization", "Bearer "+v) })
	on("form,F form-string upload-file,T", func(string) { c.upload = true })
	on("data-raw", func(v string) { c.data = append(c.data, v) })
	on("data,d data-ascii data-binary", c.addData)
	on("json", func(v string) {
		c.json = true
		c.addData(v)
	})
	on("data-urlencode", func(v string) {
		name, value, named := strings.Cut(v, "=")
		if !named {
			name, value = "", v
		}
		c.data = append(c.data, strings.TrimPrefix(name+"=", "=")+url.QueryEscape(value))
	})
	return flags
}

func (c *command) addData(value string) {
	if file, isFile := strings.CutPrefix(value, "@"); isFile {
		c.BodyFile = file
	} else {
		c.data = append(c.data, value)
	}
}

func (c *command) request(address string) (r Request, err error) {
	if c.upload || c.BodyFile == "-" {
		return r, errUpload
	}
	if !strings.Contains(address, "://") {
		address = "http://" + address
	}
	c.URL, err = url.Parse(address)
	if err != nil {
		return r, errors.New("its address is not a URL")
	}
	method, data := http.MethodGet, strings.Join(c.data, "&")
	switch {
	case c.head:
		method = http.MethodHead
	case c.get:
		c.URL.RawQuery = strings.Trim(c.URL.RawQuery+"&"+data, "&")
	case c.data != nil || c.BodyFile != "":
		method = http.MethodPost
		c.Body = data
		if c.json {
			c.addIfAbsent("Content-Type", "application/json")
			c.addIfAbsent("Accept", "application/json")
		}
		c.addIfAbsent("Content-Type", "application/x-www-form-urlencoded")
	}
	c.Method = cmp.Or(c.Method, method)
	return c.Request, nil
}
