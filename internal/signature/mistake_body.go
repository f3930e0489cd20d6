package signature

// RewritesBody reports whether the mistake signs other bytes than those of the body.
func (m Mistake) RewritesBody() bool {
	const spaced = `{ "a" : 1 }` // as no serialiser writes it
	r := recipe{fields: []string{"id", "0"}, body: []byte(spaced)}
	m.apply(&r, Generate())
	return string(r.body) != spaced
}
