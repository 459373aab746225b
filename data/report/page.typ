// The report comes as JSON. Typst shows a string as it is, so nothing that a user wrote can be taken for markup.
#let report = json(bytes(sys.inputs.report))
#let (ink, soft, pale) = (rgb("#1B1F24"), rgb("#56606B"), rgb("#D5D9DE"))
#let (blue, navy, sky) = (rgb("#0072B2"), rgb("#00476F"), rgb("#56B4E9"))
#let credit = if "layer_credit" in report.made_from { "Map data: " + report.made_from.layer_credit }
#let gap = if report.compact { 0.55em } else { 0.9em }
// Where each site has several pages, they carry its name.
#let running-title() = {
  let titles = query(heading.where(level: 1).before(here()))
  if titles.len() > 0 and report.sections.last().name == "site_report" { titles.last().body } else { report.title }
}

#set document(title: report.title, date: none)
#set text(font: "DejaVu Sans", size: if report.compact { 7.8pt } else { 9pt }, fill: ink, lang: "en", region: "gb")
#set par(leading: 0.6em, spacing: gap)
#set block(spacing: gap)
#set list(marker: text(blue)[•], spacing: 0.85em)
#set page(
  paper: "a4",
  margin: (x: 18mm, top: if report.compact { 14mm } else { 18mm }, bottom: if report.compact { 14mm } else { 18mm }),
  header: text(7pt, rgb("#8A3B00"), {
    strong(report.marking)
    if sys.inputs.apology != "" { linebreak() + sys.inputs.apology }
  }),
  footer: context text(7pt, soft, grid(
    columns: (1fr, auto, auto), column-gutter: 2em, running-title(), credit, counter(page).display("1 of 1", both: true),
  )),
)
#show heading.where(level: 1): set text(if report.compact { 10pt } else { 13pt }, navy)
#show heading.where(level: 2): set text(if report.compact { 7.8pt } else { 9.5pt })
#show heading.where(level: 2): set block(above: 1.5 * gap, below: 0.7em)

// Each line runs the way of its first letter.
#let directed(words) = for line in words.split("\n") {
  let from-right = line.contains(regex("^\\P{L}*[\\p{Arabic}\\p{Hebrew}]"))
  set text(dir: if from-right { rtl } else { ltr })
  block(width: 100%, spacing: 0.6em, if line.trim() == "" { [~] } else { line })
}

#let cells(own, dense) = {
  let bars = own.bars.len() > 0
  set text(if dense { 0.84em } else { 0.9em })
  set par(leading: 0.45em) if dense
  table(
    columns: own.widths.map(width => if width == 0 { auto } else { width * 1fr }) + if bars { (18mm,) } else { () },
    align: (x, y) => (if x in own.numeric { right } else { left }) + (if y == 0 { bottom } else { top }),
    inset: (left: 0pt, right: if dense { 0.9em } else { 1.2em }, y: if report.compact or dense { 0.36em } else { 0.5em }),
    stroke: (_, y) => (bottom: if y == 0 { 0.7pt + ink } else { 0.4pt + pale }),
    table.header(..own.header.map(strong), ..if bars { ([],) } else { () }),
    ..own.rows.enumerate().map(((i, row)) => (
      row.map(cell => table.cell(breakable: false, cell)),
      if bars { rect(width: own.bars.at(i) * 100%, height: 0.8em, fill: sky) } else { () },
    )).flatten(),
  )
}

#let sticks(own) = block(breakable: false, {
  set text(6.3pt)
  let crashes = own.header.len() - 1
  table(
    columns: (if crashes > 24 { 43mm } else { auto }, ..(calc.min(7mm, if crashes > 24 { 131mm } else { 105mm } / crashes),) * crashes),
    align: (x, y) => (if x == 0 { left } else { center }) + (if y == 0 { bottom } else { horizon }),
    inset: (x, _) => (left: 0pt, right: if x == 0 { 1em } else { 0pt }, y: 0.4em),
    stroke: (x, y) => (bottom: if y == 0 { 0.7pt + ink } else { 0.3pt + pale }, right: 0.3pt + pale),
    strong(own.header.first()),
    ..own.header.slice(1).map(words => rotate(-90deg, reflow: true, box(words))),
    ..own.rows.flatten().map(cell => if cell == "●" { table.cell(fill: rgb("#DCEEF8"), text(navy, cell)) } else { cell }),
  )
})

// What is left of a site's last page is for writing on.
#let ruled = block(height: 1fr, width: 100%, above: 1.5 * gap, layout(room => if room.height > 30mm {
  text(9.5pt, strong[Seen on the visit])
  for _ in range(int(room.height / 8mm) - 1) { block(spacing: 0pt, width: 100%, height: 8mm, stroke: (bottom: 0.4pt + pale)) }
}))

#let shown(blocks, dense: false) = for own in blocks {
  if own.kind == "text" {
    if own.tone == "heading" { heading(level: 2, own.text) }
    else if own.tone == "note" { par(text(0.82em, soft, own.text)) }
    else if own.tone == "quote" { block(stroke: (left: 2pt + rgb("#E69F00")), inset: (left: 1em, y: 0.4em), directed(own.text)) }
    else { par(own.text) }
  } else if own.kind == "points" {
    list(..own.items)
  } else if own.kind == "tiles" {
    block(spacing: 1.4em, grid(
      columns: own.tiles.map(_ => 1fr), column-gutter: 3mm, fill: rgb("#EEF5FA"), inset: 3mm,
      ..own.tiles.map(((value, label)) => text(18pt, navy, strong(value)) + linebreak() + text(8pt, label)),
    ))
  } else if own.kind == "beside" {
    let body = grid(columns: own.columns.map(_ => 1fr), column-gutter: 6mm, ..own.columns.map(shown.with(dense: dense)))
    // A list with a busload of casualties may be longer than a page.
    let may-be-long = dense and own.columns.len() == 1 and own.columns.first().any(part => part.kind == "table")
    let whole = block.with(above: if dense { 1.5 * gap } else { gap }, body)
    if may-be-long { context whole(breakable: measure(body, width: 174mm).height > 250mm) } else { whole(breakable: false) }
  } else if own.kind == "figure" {
    image(bytes(own.svg), format: "svg", alt: own.alt, width: own.size_mm.at(0) * 1mm)
  } else if own.kind == "sticks" {
    sticks(own)
  } else {
    cells(own, dense)
  }
}

#block(width: 100%, stroke: (bottom: 2pt + blue), inset: (bottom: 0.9em), {
  block(text(if report.compact { 15pt } else { 20pt }, weight: "bold", directed(report.title)))
  text(soft, report.subtitle)
})

#for (i, section) in report.sections.enumerate() {
  if i > 0 and (section.own_page or report.sections.at(i - 1).own_page) { pagebreak(weak: true) }
  let whole = {
    block(sticky: true, {
      if section.title != "" {
        grid(columns: (1fr, auto), column-gutter: 2em, align: bottom, heading(section.title), text(soft, section.scope))
      }
      if section.finding != "" { par(strong(section.finding)) }
    })
    set text(10pt) if section.name == "summary"
    set text(8.3pt) if section.name == "site_report"
    shown(section.blocks, dense: report.sections.last().name == "site_report")
  }
  if section.name == "site_report" {
    whole
    ruled
    continue
  }
  // A section moves whole to the next page, unless it is the first or would not fit on one. A site's is made to fit.
  context {
    let fits(body) = measure(body, width: 174mm).height <= if i == 0 { 232mm } else { 258mm }
    let sizes = if section.name == "site" { (9pt, 8.5pt, 8pt, 7.5pt, 7pt) } else { () }
    let body = sizes.map(size => text(size, whole)).find(fits)
    if body == none { body = whole }
    block(width: 100%, above: if i == 0 { 1.6 * gap } else { 2.6 * gap }, breakable: i == 0 or not fits(body), body)
  }
}
