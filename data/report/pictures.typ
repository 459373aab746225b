// Each figure on a page of its own size, to be made into a picture for a Word file.
#set page(width: auto, height: auto, margin: 0pt)
#for (svg, width) in json(bytes(sys.inputs.figures)) { page(image(bytes(svg), format: "svg", width: width * 1mm)) }
