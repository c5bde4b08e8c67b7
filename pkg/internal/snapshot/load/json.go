package load

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
)

// jsonCutter cuts JSON into documents and the items of lists.
type jsonCutter struct {
	*text
	decoder *json.Decoder
	submit  func(parser) error
}

// cutJSON stops early, and gives the rest, at YAML's separators and comments between JSON documents.
func cutJSON(in *text, submit func(parser) error) (rest io.Reader, err error) {
	c := jsonCutter{text: in, decoder: json.NewDecoder(in), submit: submit}
	for err == nil {
		if next := c.peek(); next == '-' || next == '#' {
			return c.decoder.Buffered(), nil
		} else if next != 0 {
			err = c.value(0)
		} else if _, err = c.decoder.Token(); errors.Is(err, io.EOF) {
			return nil, nil
		}
	}
	if syntax := new(json.SyntaxError); errors.As(err, &syntax) {
		err = fmt.Errorf("broken JSON: %w", err)
	} else if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		err = errors.New("broken JSON: the file ends in the middle of an object")
	}
	return nil, at(in.name, in.line, err)
}

// peek gives the next byte that is no white space, or 0 at the end.
func (c jsonCutter) peek() byte {
	var next [1]byte
	c.decoder.More()
	_, _ = c.decoder.Buffered().Read(next[:])
	if len(bytes.TrimSpace(next[:])) == 0 {
		return 0
	}
	return next[0]
}

func (c jsonCutter) value(depth int) error {
	c.size = 0
	switch token, err := c.decoder.Token(); {
	case err != nil:
		return err
	case depth > maxDepth:
		return errTooDeep
	case token == json.Delim('['):
		return c.each(func() error { return c.value(depth + 1) })
	case token == json.Delim('{'):
		return c.document()
	case depth == 0:
		return errText
	}
	return nil
}

// each reads up to the closing bracket.
func (c jsonCutter) each(element func() error) error {
	for c.decoder.More() {
		if err := element(); err != nil {
			return err
		}
	}
	_, err := c.decoder.Token()
	return err
}

// document reads a field at a time, so that the items of a list can be handed on as they come.
func (c jsonCutter) document() error {
	fields, line, as := map[string]json.RawMessage{}, c.line, object
	send := func(as role) error {
		whole, err := json.Marshal(fields)
		return errors.Join(err, c.submit(func() ([]entry, error) { return jsonEntry(nil, entry{role: as, whole: whole, line: line}, c.name) }))
	}
	err := c.each(func() error {
		key, err := c.decoder.Token()
		if name, _ := key.(string); err == nil && (name != "items" || as == listEnds) {
			var value json.RawMessage
			err = c.decoder.Decode(&value)
			fields[name] = value
		} else if err == nil {
			as = listEnds
			err = errors.Join(send(listBegins), c.items())
		}
		return err
	})
	if err != nil {
		return err
	}
	return send(as)
}

func (c jsonCutter) items() error {
	switch token, err := c.decoder.Token(); {
	case token == json.Delim('{'):
		return c.each(func() error {
			_, err := c.decoder.Token()
			return errors.Join(err, c.decoder.Decode(new(json.RawMessage)))
		})
	case token != json.Delim('['):
		return err
	}
	return c.each(func() error {
		var item json.RawMessage
		c.size = 0
		if err := c.decoder.Decode(&item); err != nil {
			return err
		}
		line := c.line - bytes.Count(item, []byte("\n"))
		return c.submit(func() ([]entry, error) { return jsonItem(nil, entry{whole: item, line: line}, c.name, 0) })
	})
}

func jsonEntry(entries []entry, e entry, file string) (_ []entry, err error) {
	if e.head, err = readHead(e.whole); err != nil {
		return nil, at(file, e.line, err)
	}
	return append(entries, e), nil
}

// jsonItem reads an item, which may itself be a list or an array.
func jsonItem(entries []entry, e entry, file string, depth int) ([]entry, error) {
	var list struct {
		Items []json.RawMessage `json:"items"`
	}
	switch {
	case depth > maxDepth:
		return nil, at(file, e.line, errTooDeep)
	case e.whole[0] == '[':
		_ = json.Unmarshal(e.whole, &list.Items)
	case e.whole[0] != '{':
		return entries, nil
	}
	entries, err := jsonEntry(entries, e, file)
	if err != nil || entries[len(entries)-1].Metadata.Name != "" {
		return entries, err
	}
	_ = json.Unmarshal(e.whole, &list)
	entries[len(entries)-1].role = listBegins
	end := entries[len(entries)-1]
	for i := 0; i < len(list.Items) && err == nil; i++ {
		entries, err = jsonItem(entries, entry{whole: list.Items[i], line: e.line}, file, depth+1)
	}
	end.role = listEnds
	return append(entries, end), err
}
