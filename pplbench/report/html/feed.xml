{% import "alerts.html" as words with context %}
{% macro entry(title, parts, run, link) %}
  <entry>
    <title>{{ title }}</title>
    <id>{{ identity(*parts) }}</id>
    <updated>{{ board.runs[run].when.isoformat() }}</updated>
    <link href="index.html{{ link }}"/>
    <content type="text">{{ caller() }}</content>
  </entry>
{% endmacro %}
<?xml version="1.0" encoding="utf-8"?>
<feed xmlns="http://www.w3.org/2005/Atom">
  <title>pplbench alerts</title>
  <id>{{ identity(board.nights[0]) }}</id>
  <updated>{{ board.runs[-1].when.isoformat() }}</updated>
  <author><name>pplbench</name></author>
  <link href="index.html"/>
{% for alert in board.worse + board.resolved %}
{% set state = words.state(alert) %}
{% set cause = alert.first.cause.changes or [board.nights[alert.lead.run], alert.lead.track.name] %}
{% set run = alert.lead.undone or [alert.lead.run + 3 * alert.is_confirmed, alert.lead.last_run] | min %}
{% call entry(words.title(alert) ~ " (" ~ state ~ ")", [state, cause, board.nights[alert.first.cause.bad]], run, words.to_plot(alert.lead)) %}
{% for row in alert.rows.values() %}{% for shift in row.shifts %}
{{ row.track.name }}: {{ shift }} ({{ shift.values }}), since {{ board.day(shift.run) }}
{% endfor %}{% endfor %}
{% for row in alert.to_bisect if alert.lead.undone is none %}
{{ board.bisect(row) }}
{% endfor %}
{% endcall %}
{% endfor %}
{% for breakage in board.breakages %}
{% set parts = ["failing", board.nights[breakage.run], breakage.cause and [breakage.cause.is_known, breakage.cause.changes]] %}
{% call entry(words.failing(breakage), parts, breakage.run, words.to_night(breakage.tracks[0], breakage.run)) %}
{% for track in breakage.tracks %}
{{ track.name }}: {{ error_causes.cause(track.nights[-1].reason) }}
{% endfor %}
{% endcall %}
{% endfor %}
{% for (run, reason), tracks in board.missing.items() %}
{% set title = style.counted(tracks | length, "cell") ~ " missing after " ~ board.day(run) ~ ": " ~ error_causes.cause(reason) %}
{% call entry(title, ["missing", board.nights[run], reason], run + 1, address(at="missing")) %}{{ tracks | map(attribute="name") | join("\n") }}{% endcall %}
{% endfor %}
{% for (run, reason), breaks in board.not_compared.items() if breaks[0].before %}
{% call entry(words.not_compared(run, reason, breaks), ["not compared", board.nights[run], reason], run, address(at="not-compared")) %}{{ breaks | map(attribute="track.name") | join("\n") }}{% endcall %}
{% endfor %}
</feed>
