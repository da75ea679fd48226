package config

import (
	"maps"
	"reflect"
	"slices"
	"strings"

	"triad/engine/internal/settings/config/yamldoc"
)

// Masked stands for a value that Show does not reveal. Sent back in an edit, it keeps that value.
const Masked = "********"

// isMask also recognises a mask that lost or gained a character in editing.
func isMask(value string) bool { return strings.Contains(value, Masked[:4]) }

// unmask puts back the values that Show hid. old holds the values by name, and now the names that the
// edit leaves. A mask under a new name is a rename if it is the only one, and only one name has gone.
func unmask(path string, old, now map[string]string) error {
	var gone, renamed []string
	for name := range old {
		if _, stays := now[name]; !stays {
			gone = append(gone, name)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(now)) {
		value, had := old[name]
		switch {
		case !isMask(now[name]) || had && now[name] == value:
		case now[name] != Masked:
			return problem(path, "the value of %.40q holds a part of the mask %s; leave the mask as it is, or type the whole value", name, Masked)
		case had:
			now[name] = value
		default:
			renamed = append(renamed, name)
		}
	}
	if len(renamed) > 0 && (len(renamed) > 1 || len(gone) != 1) {
		return problem(path, "it is not clear which hidden value %.40q should have; type its value, or rename one name in a save and remove no other", renamed[0])
	}
	if len(renamed) == 1 {
		now[renamed[0]] = old[gone[0]]
	}
	return nil
}

// withHeaders returns a spec without masks, whose headers are merged into old.
func withHeaders(given spec, old map[string]string) (spec, error) {
	headers, ok := given["headers"].(map[string]any)
	if !ok {
		return given, nil
	}
	now := map[string]string{}
	maps.Copy(now, old)
	for name, value := range headers {
		if now[name] = spec(headers).text(name); value == nil {
			delete(now, name)
		}
	}
	if err := unmask("headers", old, now); err != nil {
		return nil, err
	}
	given, headers = maps.Clone(given), maps.Clone(headers)
	for name := range headers {
		if spec(headers).text(name) == Masked {
			headers[name] = now[name]
		}
	}
	given["headers"] = headers
	return given, nil
}

// withoutMasks returns a spec without the headers whose values the caller does not know.
func withoutMasks(given spec) spec {
	if headers, ok := given["headers"].(map[string]any); ok {
		given, headers = maps.Clone(given), maps.Clone(headers)
		maps.DeleteFunc(headers, func(name string, _ any) bool { return spec(headers).text(name) == Masked })
		given["headers"] = headers
	}
	return given
}

// withEnv returns sandbox settings whose variables, in any of their forms, have no masks.
func withEnv(given map[string]any, old []string) (spec, error) {
	sandbox := respelled(reflect.TypeFor[Sandbox](), given)
	var read Sandbox
	node, err := yamldoc.FromValue(spec{"env": sandbox["env"]})
	if err == nil {
		err = yamldoc.Decoder{}.Decode(node, "settings.sandbox", &read)
	}
	if err != nil || !slices.ContainsFunc(read.Env, isMask) {
		return sandbox, err
	}
	values := assigned(read.Env)
	if err := unmask("settings.sandbox.env", assigned(old), values); err != nil {
		return nil, err
	}
	for i, assignment := range read.Env {
		if name, _, _ := strings.Cut(assignment, "="); isMask(assignment) {
			read.Env[i] = name + "=" + values[name]
		}
	}
	sandbox["env"] = read.Env
	return sandbox, nil
}

func assigned(env []string) map[string]string {
	values := map[string]string{}
	for _, assignment := range env {
		if name, value, hasValue := strings.Cut(assignment, "="); hasValue {
			values[name] = value
		}
	}
	return values
}
