package grpc

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/jhump/protoreflect/v2/grpcreflect"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protodesc"
	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/reflect/protoregistry"
	"google.golang.org/protobuf/types/descriptorpb"
	"google.golang.org/protobuf/types/dynamicpb"

	"github.com/setpoint/setpoint/internal/model"
)

// methods finds each once: among some descriptors, or else by asking the service.
type methods struct {
	descriptors []byte
	found       sync.Map // *Method by path
}

func (m *methods) find(ctx context.Context, conn *grpc.ClientConn, path string) (method *Method, err error) {
	if known, ok := m.found.Load(path); ok {
		return known.(*Method), nil
	}
	if len(m.descriptors) > 0 {
		method, err = Find(m.descriptors, path)
	} else {
		method, err = reflectOn(ctx, conn, path)
	}
	if err == nil {
		m.found.Store(path, method)
	}
	return method, err
}

func split(path string) (service protoreflect.FullName, method protoreflect.Name) {
	before, after, _ := strings.Cut(strings.TrimPrefix(path, "/"), "/")
	return protoreflect.FullName(before), protoreflect.Name(after)
}

// Find looks for a method, such as /shop.Items/Get, in a FileDescriptorSet.
func Find(descriptors []byte, path string) (*Method, error) {
	var set descriptorpb.FileDescriptorSet
	if err := proto.Unmarshal(descriptors, &set); err != nil {
		return nil, err
	}
	files, err := protodesc.NewFiles(&set)
	if err != nil {
		return nil, err
	}
	return methodIn(files, path)
}

func reflectOn(ctx context.Context, conn *grpc.ClientConn, path string) (*Method, error) {
	client := grpcreflect.NewClientAuto(ctx, conn, grpcreflect.WithAllowMissingFileDescriptors())
	defer client.Reset()
	service, _ := split(path)
	file, err := client.FileContainingSymbol(service)
	switch c := status.Code(err); {
	case grpcreflect.IsElementNotFoundError(err):
		services, _ := client.ListServices() // it is only a hint
		return nil, model.NewInputError("there is no service %s, only %s", service, services)
	case c == codes.Unimplemented, c == codes.Unauthenticated, c == codes.PermissionDenied:
		return nil, model.NewInputError("it does not answer reflection (%s): "+
			"give its .proto files or a descriptor set as service.proto", c)
	case err != nil:
		return nil, errors.New(status.Convert(err).Message())
	}
	files := new(protoregistry.Files)
	register(files, file)
	return methodIn(files, path)
}

// register adds a file after all that it imports.
func register(files *protoregistry.Files, file protoreflect.FileDescriptor) {
	if _, err := files.FindFileByPath(file.Path()); err == nil || file.IsPlaceholder() {
		return
	}
	for i := range file.Imports().Len() {
		register(files, file.Imports().Get(i).FileDescriptor)
	}
	_ = files.RegisterFile(file) // a name that is there twice keeps its first meaning
}

func methodIn(files *protoregistry.Files, path string) (*Method, error) {
	serviceName, name := split(path)
	found, _ := files.FindDescriptorByName(serviceName) // what is not there is no service
	service, ok := found.(protoreflect.ServiceDescriptor)
	if !ok {
		return nil, model.NewInputError("there is no service %s: want its name with its package", serviceName)
	}
	method := service.Methods().ByName(name)
	if method == nil {
		var names []string
		for i := range service.Methods().Len() {
			names = append(names, string(service.Methods().Get(i).Name()))
		}
		return nil, model.NewInputError("%s has no method %s, only %s", serviceName, name, strings.Join(names, ", "))
	}
	if method.IsStreamingClient() || method.IsStreamingServer() {
		return nil, model.NewInputError("%s streams: want a unary method", name)
	}
	return &Method{MethodDescriptor: method, types: dynamicpb.NewTypes(files)}, nil
}

// Method turns JSON into its request, and its answer into JSON.
type Method struct {
	protoreflect.MethodDescriptor
	types *dynamicpb.Types
	last  atomic.Pointer[encoded]
}

type encoded struct{ json, wire []byte }

// Encode takes no JSON for an empty message.
func (m *Method) Encode(json []byte) ([]byte, error) {
	if len(bytes.TrimSpace(json)) == 0 {
		return nil, nil
	}
	if last := m.last.Load(); last != nil && bytes.Equal(last.json, json) {
		return last.wire, nil
	}
	request := dynamicpb.NewMessage(m.Input())
	if err := (protojson.UnmarshalOptions{Resolver: m.types}).Unmarshal(json, request); err != nil {
		return nil, err
	}
	wire, err := proto.Marshal(request)
	if err == nil {
		m.last.Store(&encoded{json: json, wire: wire})
	}
	return wire, err
}

// decode also writes the fields that have their default, so that a check can ask for false or zero.
func (m *Method) decode(wire []byte) ([]byte, error) {
	answer := dynamicpb.NewMessage(m.Output())
	if err := proto.Unmarshal(wire, answer); err != nil {
		return nil, fmt.Errorf("its answer is not a %s: %w", m.Output().FullName(), err)
	}
	return protojson.MarshalOptions{Resolver: m.types, EmitDefaultValues: true}.Marshal(answer)
}
