package scenarios

import (
	"cmp"
	"errors"
	"net/http"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/net/http/httpguts"

	"github.com/setpoint/setpoint/internal/model"
	"github.com/setpoint/setpoint/loadgen/grpc"
)

// protocol is a model.Protocol, and whether it goes over TLS.
type protocol string

const (
	plainHTTP  protocol = "http"
	secureHTTP protocol = "https"
	plainH2    protocol = "h2c"
	secureH2   protocol = "h2"
	// overGRPC goes over TLS if the service has tls, or an https URL.
	overGRPC protocol = "grpc"
)

var spoken = map[protocol]model.Protocol{plainH2: model.HTTP2, secureH2: model.HTTP2, overGRPC: model.GRPC}

type tlsFile struct {
	CA         string `yaml:"ca"`
	Cert       string `yaml:"cert"`
	Key        string `yaml:"key"`
	ServerName string `yaml:"serverName"`
	Verify     *bool  `yaml:"verify"`
}

// readTransport comes before the requests, which are read by their protocol.
func (d *decoder) readTransport(f file) {
	service := valueOr(f.Service, serviceFile{})
	given := service.Protocol
	if given == "" && slices.ContainsFunc(f.Requests, callsGRPC) {
		given = overGRPC
	}
	d.transport.Protocol = spoken[given]
	secure := service.TLS != nil || given == secureHTTP || given == secureH2
	if remote, ok := d.site.(remoteSite); ok {
		d.transport.Host = remote.url.Host
		d.basePath = strings.TrimSuffix(remote.url.EscapedPath(), "/")
		if secure && remote.url.Scheme == "http" {
			d.bad("service.url", "want https://, since the service has TLS")
		}
		secure = remote.url.Scheme == "https"
	}
	if secure && (given == plainHTTP || given == plainH2) {
		d.bad("service.protocol", "want https, h2 or grpc, since the service has TLS")
	}
	if secure {
		d.transport.TLS = d.tls("service.tls", valueOr(service.TLS, tlsFile{}))
		d.transport.Host = cmp.Or(d.transport.Host, d.transport.TLS.ServerName)
	}
	if f.Queue != nil {
		d.noneOf("service", []string{"protocol", "tls", "url"}, "want none for workers, to which nothing is sent")
	}
	d.readDescriptors(service)
}

func callsGRPC(r requestFile) bool {
	return r.GRPC != "" || slices.ContainsFunc(r.Steps, func(s callFile) bool { return s.GRPC != "" })
}

func (d *decoder) tls(path string, f tlsFile) *model.TLS {
	problemsBefore := len(d.problems)
	t := &model.TLS{
		CA:         d.pem(path+".ca", f.CA),
		Cert:       d.pem(path+".cert", f.Cert),
		Key:        d.pem(path+".key", cmp.Or(f.Key, f.Cert)), // one file may have both
		ServerName: f.ServerName,
		SkipVerify: !valueOr(f.Verify, true),
	}
	if !httpguts.ValidHostHeader(t.ServerName) {
		d.bad(path+".serverName", "want a host's name")
	}
	if _, err := t.Config(); err != nil && len(d.problems) == problemsBefore {
		d.report(d.line(path), "in %s, %v", path, err)
	}
	return t
}

func (d *decoder) pem(path, name string) []byte {
	if name == "" {
		return nil
	}
	data, err := ReadPEM(d.resolve(name))
	if err != nil && d.has(path) {
		d.bad(path, "want a file in PEM: %v", cause(err))
	}
	return data
}

// ReadPEM reads a certificate or a key, however an editor saved it.
func ReadPEM(path string) ([]byte, error) {
	data, err := readFile(path, maxFile)
	if err != nil {
		return nil, err
	}
	return decodeText(data)
}

func (d *decoder) readDescriptors(service serviceFile) {
	if d.transport.Protocol != model.GRPC {
		d.noneOf("service", []string{"proto", "protoPath"}, "want it only beside protocol: grpc")
		return
	}
	files := d.existing("service.proto", service.Proto)
	if len(files) == 0 {
		return
	}
	var err error
	d.descriptors, err = grpc.Descriptors(files, d.existing("service.protoPath", service.ProtoPath))
	if err != nil {
		d.bad("service.proto", "%s", d.secrets.Hide(err.Error()))
	}
}

var grpcMethodName = regexp.MustCompile(`^/?([\w.]+)[/.](\w+)$`)

// grpcMethod returns the path of a step's.
func (d *decoder) grpcMethod(path string, f callFile) string {
	const example = "a method with its package and service, such as shop.Items/Get"
	m := grpcMethodName.FindStringSubmatch(strings.TrimSpace(f.GRPC))
	switch {
	case f.GRPC == "":
		d.missing(path+".grpc", example+", since the protocol is grpc")
	case d.transport.Protocol != model.GRPC:
		d.bad(path+".grpc", "want service.protocol: grpc beside it")
	case m == nil:
		d.bad(path+".grpc", "want "+example)
	default:
		d.noneOf(path, []string{"method", "path"}, "want none beside grpc")
		method := "/" + m[1] + "/" + m[2]
		if _, err := grpc.Find(d.descriptors, method); err != nil && d.descriptors != nil {
			d.bad(path+".grpc", "%v", err)
		}
		return method
	}
	return "/"
}

// The statuses of gRPC are below all those of HTTP.
const highestGRPCStatus, highestStatus = 16, 599

func parseStatus(text string) (status, error) {
	code, err := strconv.Atoi(strings.TrimSpace(text))
	if named, ok := grpc.ParseStatus(text); ok {
		return status(named), nil
	}
	if err != nil || code < 0 || code > highestStatus || highestGRPCStatus < code && code < http.StatusOK {
		return 0, errors.New("want a whole number from 200 to 599, or one of gRPC's, such as NOT_FOUND")
	}
	return status(code), nil
}

// statusOf checks that one is of the service's protocol.
func (d *decoder) statusOf(path string, code status) int {
	switch overGRPC := d.transport.Protocol == model.GRPC; {
	case overGRPC && code > highestGRPCStatus:
		d.bad(path, "want one of gRPC's, such as NOT_FOUND")
	case !overGRPC && code <= highestGRPCStatus:
		d.bad(path, "want a whole number from 200 to 599")
	}
	return int(code)
}
