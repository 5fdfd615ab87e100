package udf

// LineMatcher compiles the Java pattern of a RegexSerDe. The function returns the offsets of
// the whole line and of each group, with -1 for one that took no part, or nil if the line does not match.
func LineMatcher(pattern string) (match func(line string) ([]int, error), groups int, err error) {
	if _, err := compileJava(pattern); err != nil {
		return nil, 0, err
	}
	re, err := compileJava(`\A(?s:` + pattern + `)\z`)
	if err != nil {
		return nil, 0, err
	}
	return func(line string) ([]int, error) {
		var r Row
		if matches := r.find(re, line, 1); matches != nil {
			return matches[0], r.err
		}
		return nil, r.err
	}, len(re.names), nil
}
