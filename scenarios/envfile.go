package scenarios

import (
	"bytes"
	"errors"
	"maps"
	"reflect"
	"slices"

	"github.com/compose-spec/compose-go/v2/dotenv"
	"go.yaml.in/yaml/v3"

	"github.com/setpoint/setpoint/internal/textfile"
)

// ReadEnvFile reads lines of NAME=value, as Compose does.
func ReadEnvFile(path string, env Env) (map[string]string, error) {
	data, err := readFile(path, maxFile)
	if err != nil {
		return nil, cause(err)
	}
	values, err := dotenv.ParseWithLookup(textfile.Decode(bytes.NewReader(data)), dotenv.LookupFn(env))
	if err != nil { // its own text would quote a value
		return nil, errors.New("it has a line that is not NAME=value, an open quote, or a variable that must be set")
	}
	return values, nil
}

// envFiles reads some in turn. A later one wins.
func (d *decoder) envFiles(path string, names []string) map[string]string {
	all := map[string]string{}
	for i, name := range names {
		values, err := ReadEnvFile(d.resolve(name), d.env)
		if err != nil {
			d.bad(index(path, i), "want an env file, relative to the scenario: %v", err)
		}
		maps.Copy(all, values)
	}
	return all
}

// takeVariables reads the scenario's own envFile before the rest, which may need it. The environment wins.
func (d *decoder) takeVariables(root *yaml.Node) {
	const key = "envFile"
	var names []string
	for kv := range slices.Chunk(root.Content, 2) {
		if root.Kind == yaml.MappingNode && kv[0].Value == key {
			d.value(key, kv[1], reflect.ValueOf(&names).Elem())
		}
	}
	values, exported := d.envFiles(key, names), d.env
	d.env = func(name string) (string, bool) {
		if value, set := exported(name); set {
			return value, true
		}
		value, set := values[name]
		return value, set
	}
}

// environment is a program's env over its envFile, whose values are kept out of every output.
func (d *decoder) environment(path string, f programFile) map[string]string {
	const shortestSecret = 8 // assumed, for one whose name does not mark it: hiding "true" would garble messages
	if len(f.EnvFile) == 0 {
		return f.Env
	}
	all := d.envFiles(path+".envFile", f.EnvFile)
	for _, name := range slices.Sorted(maps.Keys(all)) {
		credentials := credentialsIn(name, name, all[name])
		d.credentials = append(d.credentials, credentials...)
		if len(credentials) > 0 || len(all[name]) >= shortestSecret {
			d.secrets.add(name, all[name])
		}
	}
	maps.Copy(all, f.Env)
	return all
}
