package released

import (
	"cmp"
	"go/importer"
	"go/token"
	"go/types"
	"io"
	"os"
	"reflect"
	"slices"
	"strings"
	"testing"
)

// takeAPI reads what the compiler exports from each package that another module can import.
func takeAPI(t *testing.T, s subject) string {
	listed, err := runIn(s.source, "go", "list", "-f", `{{if and (ne .Name "main") .GoFiles}}{{.ImportPath}}{{end}}`, "./...")
	must(t, err)
	paths := slices.DeleteFunc(strings.Fields(listed), func(path string) bool {
		return strings.Contains(path+"/", "/internal/") || strings.Contains(path, "/examples/")
	})
	listed, err = runIn(s.source, "go", append([]string{"list", "-export", "-f", "{{.Export}}"}, paths...)...)
	must(t, err)
	files := strings.Split(listed, "\n")
	compiled := importer.ForCompiler(token.NewFileSet(), "gc", func(path string) (io.ReadCloser, error) {
		return os.Open(files[slices.Index(paths, path)])
	})
	var found facts
	for _, path := range paths {
		pkg, err := compiled.Import(path)
		must(t, err)
		found.addPackage(pkg)
	}
	return found.String()
}

func (f *facts) addPackage(pkg *types.Package) {
	for _, name := range pkg.Scope().Names() {
		if !token.IsExported(name) {
			continue
		}
		thing := pkg.Path() + "." + name
		switch declared := pkg.Scope().Lookup(name).(type) {
		case *types.Const:
			f.add(thing, "const "+typeText(declared.Type())+" = "+declared.Val().ExactString())
		case *types.Var:
			f.add(thing, "var "+typeText(declared.Type()))
		case *types.Func:
			f.add(thing, typeText(declared.Type()))
		case *types.TypeName:
			f.addType(thing, declared.Type())
		}
	}
}

func (f *facts) addType(thing string, t types.Type) {
	switch underlying := t.Underlying().(type) {
	case *types.Struct:
		f.add(thing, "struct")
		for i := range underlying.NumFields() {
			f.addField(thing, underlying.Field(i), underlying.Tag(i))
		}
	case *types.Interface:
		// A method that is added breaks the types that implement the interface, so all stand on one line.
		var names []string
		for method := range underlying.Methods() {
			names = append(names, method.Name())
		}
		f.add(thing, "interface of "+strings.Join(names, ", "))
	default:
		f.add(thing, "type "+typeText(underlying))
	}
	for receiver, kind := range map[types.Type]string{t: "method of the value ", types.NewPointer(t): "method of the pointer "} {
		for method := range types.NewMethodSet(receiver).Methods() {
			if method.Obj().Exported() {
				f.add(thing+"."+method.Obj().Name(), kind+typeText(method.Type()))
			}
		}
	}
}

func (f *facts) addField(owner string, field *types.Var, tag string) {
	if !field.Exported() {
		return
	}
	thing, kind := owner+"."+field.Name(), "field "
	if field.Embedded() {
		kind = "embedded "
	}
	f.add(thing, kind+typeText(field.Type()))
	if key, tagged := reflect.StructTag(tag).Lookup("json"); tagged && key != "-" {
		name, options, _ := strings.Cut(key, ",")
		f.add(thing, "JSON key "+cmp.Or(name, field.Name()))
		if !strings.Contains(options, "omit") {
			f.add(thing, "never omitted")
		}
	}
}

func typeText(t types.Type) string {
	return types.TypeString(unnamed(t), (*types.Package).Name)
}

// unnamed drops the names of a function's parameters and results, which no caller depends on.
func unnamed(t types.Type) types.Type {
	signature, ok := t.(*types.Signature)
	if !ok {
		return t
	}
	bare := func(tuple *types.Tuple) *types.Tuple {
		var values []*types.Var
		for value := range tuple.Variables() {
			values = append(values, types.NewParam(token.NoPos, nil, "", unnamed(value.Type())))
		}
		return types.NewTuple(values...)
	}
	return types.NewSignatureType(nil, nil, nil, bare(signature.Params()), bare(signature.Results()), signature.Variadic())
}
