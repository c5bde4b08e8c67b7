package argocd

import (
	"errors"
	"fmt"
	"reflect"
	"regexp"
	"regexp/syntax"
	"strings"
	"sync"
	"text/template"

	"github.com/Masterminds/sprig/v3"
)

// pureFunctions are the sprig functions that give the same result each time, read nothing, and whose result
// is bounded by the size of their arguments.
var pureFunctions = strings.Fields(`
	abbrev add add1 adler32sum atoi b32dec b32enc b64dec b64enc base camelcase cat clean coalesce compact contains default
	dict dig dir div empty ext first get has hasKey hasPrefix hasSuffix initial initials int int64 join kebabcase last list lower
	max min mod mul mustRegexFind mustRegexMatch mustRegexReplaceAll mustRegexReplaceAllLiteral mustRegexSplit nospace quote
	regexFind regexFindAll regexMatch regexQuoteMeta regexReplaceAll regexReplaceAllLiteral regexSplit replace rest reverse
	sha1sum sha256sum sha512sum snakecase sortAlpha split splitList splitn squote sub substr swapcase ternary title toString
	trim trimAll trimPrefix trimSuffix trunc uniq untitle upper without`)

var functions = sync.OnceValue(func() template.FuncMap {
	all := sprig.TxtFuncMap()
	allowed := template.FuncMap{
		"normalize": normalize, "slugify": slugify, "printf": printf, "print": fmt.Sprint, "println": fmt.Sprintln,
		"html": template.HTMLEscaper, "js": template.JSEscaper, "urlquery": template.URLQueryEscaper,
	}
	for _, name := range pureFunctions {
		allowed[name] = all[name]
	}
	for name, function := range allowed {
		allowed[name] = bounded(name, reflect.ValueOf(function))
	}
	return allowed
})

// bounded wraps a function so that it refuses large arguments. The template package turns the panic into an error.
func bounded(name string, function reflect.Value) any {
	return reflect.MakeFunc(function.Type(), func(arguments []reflect.Value) []reflect.Value {
		room := maxValueBytes
		for _, argument := range arguments {
			room = spend(argument, room)
		}
		if room < 0 {
			panic(fmt.Errorf("the arguments of %s are over %d bytes", name, maxValueBytes))
		}
		if takesPattern.MatchString(name) && expanded(arguments[0].String()) > maxValueBytes {
			panic(fmt.Errorf("the pattern of %s repeats too much", name))
		}
		if function.Type().IsVariadic() {
			return function.CallSlice(arguments)
		}
		return function.Call(arguments)
	}).Interface()
}

var takesPattern = regexp.MustCompile(`[rR]egex(Find|Match|Replace|Split)`)

// expanded is the size of a regular expression with its counted repeats written out, as compiling it would.
func expanded(pattern string) int {
	parsed, err := syntax.Parse(pattern, syntax.Perl)
	if err != nil {
		return 0
	}
	var size func(*syntax.Regexp) int
	size = func(node *syntax.Regexp) int {
		total := 1 + len(node.Rune)
		for _, sub := range node.Sub {
			total += size(sub)
		}
		return total * max(1, node.Min, node.Max)
	}
	return size(parsed)
}

// spend takes the size of a value from room, and stops counting once there is none.
func spend(value reflect.Value, room int) int {
	switch value.Kind() {
	case reflect.String:
		room -= value.Len()
	case reflect.Interface:
		return spend(value.Elem(), room)
	case reflect.Slice:
		for i := 0; i < value.Len() && room >= 0; i++ {
			room = spend(value.Index(i), room)
		}
	case reflect.Map:
		for entry := value.MapRange(); room >= 0 && entry.Next(); {
			room = spend(entry.Value(), spend(entry.Key(), room))
		}
	}
	return room - 1
}

var wideVerb = regexp.MustCompile(`%[^a-zA-Z%]*(\*|\d{3})`)

func printf(format string, arguments ...any) (string, error) {
	if wideVerb.MatchString(format) {
		return "", errors.New("printf takes widths of at most 99")
	}
	return fmt.Sprintf(format, arguments...), nil
}

var notInName = regexp.MustCompile(`[^a-z0-9.-]`)

// normalize is Argo CD's function of that name.
func normalize(name string) string {
	name = notInName.ReplaceAllString(strings.ToLower(name), "-")
	return strings.Trim(name[:min(len(name), 253)], "-.")
}

// slugify is Argo CD's function of that name, for names that need no shortening. Its optional first argument is the limit.
func slugify(arguments ...any) (string, error) {
	limit := 50
	if len(arguments) == 0 {
		return "", errors.New("slugify needs a name")
	}
	if given, ok := arguments[0].(int); ok {
		limit = given
	}
	words := strings.FieldsFunc(normalize(fmt.Sprint(arguments[len(arguments)-1])), func(r rune) bool { return r == '-' || r == '.' })
	slug := strings.Join(words, "-")
	if len(slug) > limit {
		return "", fmt.Errorf("slugify would shorten %q, and Argo CD's versions differ in how", slug)
	}
	return slug, nil
}
