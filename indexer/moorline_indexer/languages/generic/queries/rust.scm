(struct_item name: (_) @name body: (_)? @body) @class
(union_item name: (_) @name body: (_) @body) @class
(enum_item name: (_) @name body: (_) @body) @class
(trait_item name: (_) @name bounds: (_)? @bases body: (_) @body) @class
(type_item name: (_) @name) @class
(impl_item type: (_) @owner body: (_ (function_item name: (_) @name body: (_) @body) @function))
(function_item name: (_) @name body: (_) @body) @function
(function_signature_item name: (_) @name) @function
(macro_definition name: (_) @name) @function
(field_declaration name: (_) @name) @variable
(enum_variant name: (_) @name) @variable
(const_item name: (_) @name) @variable
(static_item name: (_) @name) @variable

(use_declaration argument: (scoped_identifier path: (_) @module name: (_) @name)) @import
(use_as_clause path: (scoped_identifier path: (_) @module name: (_) @name) alias: (_) @alias) @import
(scoped_use_list path: (_) @module
  list: (use_list [(identifier) @name (use_as_clause path: (identifier) @name alias: (_) @alias)])) @import

(parameter pattern: (identifier) @local)
(let_declaration pattern: (identifier) @local)
(for_expression pattern: (identifier) @local)
(closure_parameters (identifier) @local)
(tuple_pattern (identifier) @local)
