/** Lint rules that keep the source to one thing a statement. Tests may be terser. */
const ROOT = decodeURIComponent(new URL("..", import.meta.url).pathname);

// Temporary: source that does not follow the rules yet. Delete the list, and its use below, once it does.
const NOT_YET_PLAIN = [
  /^fabric\/(?!topology\/chassis\/)/,
  /^mad\/(engine|clients|transport)\//,
  /^mad\/attributes\/(port_info|formats|records)\.ts$/,
  /^mad\/wire\/(layout|field)\.ts$/,
  /^cli\/(classic|health|watch)\//,
  /^cli\/core\/(?!(arguments|colors|command|runner|output|duration|uncaught|option_groups)\.ts$)/,
  /^cli\/(commands|scripting\/host|scripting\/mad|ibis\/ibis|ibis\/shell)\.ts$/,
  /^base\/(files|collections)\.ts$/,
  /^ffi\/(umad_devices|umad_symbols|sysfs)\.ts$/,
];

function isExempt(filename: string): boolean {
  const path = filename.replace(ROOT, "");
  if (NOT_YET_PLAIN.some((pattern) => pattern.test(path))) return true;
  return path.startsWith("tests/");
}

function rule(message: string, selector: string, isFault = (_: Deno.lint.Node) => true): Deno.lint.Rule {
  return {
    create(context): Deno.lint.LintVisitor {
      if (isExempt(context.filename)) return {};
      return {
        [selector](node: Deno.lint.Node): void {
          if (isFault(node)) context.report({ node, message });
        },
      };
    },
  };
}

function isUsedAsValue(node: Deno.lint.Node): boolean {
  const { parent } = node as Deno.lint.AssignmentExpression;
  if (parent.type === "ForStatement") return parent.test === node;
  return parent.type !== "ExpressionStatement";
}

export default {
  name: "plain",
  rules: {
    "no-assignment-as-value": rule(
      "Assign in a statement of its own.",
      "AssignmentExpression",
      isUsedAsValue,
    ),
    "no-comma-operator": rule("Write a statement for each expression.", "SequenceExpression"),
    "no-nested-ternary": rule(
      "Use if statements or a table, not a ternary within a ternary.",
      "ConditionalExpression > ConditionalExpression",
    ),
    "one-declaration": rule(
      "Declare each variable in a statement of its own.",
      "VariableDeclaration[declarations.length > 1]",
    ),
  },
} satisfies Deno.lint.Plugin;
