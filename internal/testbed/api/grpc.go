package api

import (
	"context"
	"crypto/tls"
	_ "embed" // for Proto
	"net"
	"strings"
	"sync"

	"github.com/bufbuild/protocompile"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/credentials"
	"google.golang.org/grpc/health"
	"google.golang.org/grpc/health/grpc_health_v1"
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/reflection"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/reflect/protoregistry"
	"google.golang.org/protobuf/types/dynamicpb"
)

// Proto describes the service.
//
//go:embed shop.proto
var Proto string

// shopFile is registered where reflection looks, as generated code would be.
var shopFile = sync.OnceValues(func() (protoreflect.FileDescriptor, error) {
	sources := protocompile.SourceAccessorFromMap(map[string]string{"shop.proto": Proto})
	resolver := protocompile.WithStandardImports(&protocompile.SourceResolver{Accessor: sources})
	files, err := (&protocompile.Compiler{Resolver: resolver}).Compile(context.Background(), "shop.proto")
	if err != nil {
		return nil, err
	}
	return files[0], protoregistry.GlobalFiles.RegisterFile(files[0])
})

func (s *Server) serveGRPC(l net.Listener, config *tls.Config) (stop func(), err error) {
	file, err := shopFile()
	if err != nil {
		return nil, err
	}
	var options []grpc.ServerOption
	if config != nil {
		options = append(options, grpc.Creds(credentials.NewTLS(config)))
	}
	server := grpc.NewServer(options...)
	methods := file.Services().Get(0).Methods()
	server.RegisterService(&grpc.ServiceDesc{ServiceName: "shop.Items", Methods: []grpc.MethodDesc{
		unary(methods.ByName("LogIn"), s.logInOverGRPC), unary(methods.ByName("Get"), s.getOverGRPC),
	}}, nil)
	grpc_health_v1.RegisterHealthServer(server, health.NewServer())
	if !s.NoReflection {
		reflection.Register(server)
	}
	go func() { _ = server.Serve(l) }()
	return server.Stop, nil
}

type handler func(ctx context.Context, in, out *dynamicpb.Message) error

func unary(m protoreflect.MethodDescriptor, do handler) grpc.MethodDesc {
	handler := func(_ any, ctx context.Context, read func(any) error, _ grpc.UnaryServerInterceptor) (any, error) {
		in, out := dynamicpb.NewMessage(m.Input()), dynamicpb.NewMessage(m.Output())
		if err := read(in); err != nil {
			return nil, err
		}
		return out, do(ctx, in, out)
	}
	return grpc.MethodDesc{MethodName: string(m.Name()), Handler: handler}
}

func field(m *dynamicpb.Message, name protoreflect.Name) protoreflect.FieldDescriptor {
	return m.Descriptor().Fields().ByName(name)
}

func (s *Server) logInOverGRPC(_ context.Context, _, out *dynamicpb.Message) error {
	out.Set(field(out, "access_token"), protoreflect.ValueOfString(s.logIn()))
	return nil
}

func (s *Server) getOverGRPC(ctx context.Context, in, out *dynamicpb.Message) error {
	id := in.Get(field(in, "id"))
	switch {
	case !s.admits(strings.Join(metadata.ValueFromIncomingContext(ctx, "authorization"), "")):
		return status.Error(codes.Unauthenticated, "who are you?")
	case id.Int() < 0:
		return status.Error(codes.NotFound, "no such item")
	}
	out.Set(field(out, "ok"), protoreflect.ValueOfBool(s.work()))
	out.Set(field(out, "item_id"), id)
	return nil
}
