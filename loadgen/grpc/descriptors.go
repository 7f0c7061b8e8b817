package grpc

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/bufbuild/protocompile"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protodesc"
	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/reflect/protoregistry"
	"google.golang.org/protobuf/types/descriptorpb"

	"github.com/setpoint/setpoint/internal/textfile"
)

// Descriptors makes one FileDescriptorSet of some .proto files and descriptor sets. An import is looked for in
// some folders, then beside the file, then in the folders above it.
func Descriptors(paths, importDirs []string) ([]byte, error) {
	files := new(protoregistry.Files)
	for _, path := range paths {
		read := readSet
		if filepath.Ext(path) == ".proto" {
			read = compile
		}
		found, err := read(path, importDirs)
		if err != nil {
			return nil, err
		}
		for _, file := range found {
			register(files, file)
		}
	}
	var set descriptorpb.FileDescriptorSet
	for file := range files.RangeFiles {
		set.File = append(set.File, protodesc.ToFileDescriptorProto(file))
	}
	return proto.Marshal(&set)
}

func compile(path string, importDirs []string) ([]protoreflect.FileDescriptor, error) {
	dirs := slices.Clone(importDirs)
	for dir := filepath.Dir(path); !slices.Contains(dirs[len(importDirs):], dir); dir = filepath.Dir(dir) {
		dirs = append(dirs, dir)
	}
	sources := &protocompile.SourceResolver{ImportPaths: dirs, Accessor: textfile.Open}
	own := protocompile.ResolverFunc(func(name string) (protocompile.SearchResult, error) {
		if name == filepath.Base(path) {
			source, err := textfile.Open(path)
			return protocompile.SearchResult{Source: source}, err
		}
		return sources.FindFileByPath(name)
	})
	compiler := protocompile.Compiler{Resolver: protocompile.WithStandardImports(own)}
	compiled, err := compiler.Compile(context.Background(), filepath.Base(path))
	if err != nil {
		return nil, err
	}
	return []protoreflect.FileDescriptor{compiled[0]}, nil
}

func readSet(path string, _ []string) ([]protoreflect.FileDescriptor, error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	var set descriptorpb.FileDescriptorSet
	if err := proto.Unmarshal(data, &set); err != nil || len(set.File) == 0 {
		return nil, fmt.Errorf("%s is neither a .proto file nor a descriptor set", filepath.Base(path))
	}
	files, err := protodesc.NewFiles(&set)
	if err != nil {
		return nil, fmt.Errorf("%w: make the set with protoc's --include_imports", err)
	}
	return slices.Collect(files.RangeFiles), nil
}
