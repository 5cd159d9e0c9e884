// Prints the errors in an AsyncAPI document, and the payload fields of each of its messages.
const { AvroSchemaParser } = require("@asyncapi/avro-schema-parser");
const { Parser, fromFile } = require("@asyncapi/parser");

fromFile(new Parser({ schemaParsers: [AvroSchemaParser()] }), process.argv[2])
  .parse()
  .then(({ document, diagnostics }) => {
    const errors = diagnostics.filter((each) => each.severity === 0).map((each) => `${each.path}: ${each.message}`);
    const messages = document?.components().messages() ?? [];
    const fields = messages.map((each) => [each.id(), Object.keys(each.payload().properties())]);
    console.log(JSON.stringify({ errors, fields: Object.fromEntries(fields) }));
  });
