package sender

// AppendFeedJSON appends the event as the feed holds it (guide §7).
func (e *Event) AppendFeedJSON(b []byte) []byte {
	b = append(e.appendObject(e.appendStart(b)), `,"data":`...)
	return append(append(append(b, e.Data...), e.Extra...), '}')
}
