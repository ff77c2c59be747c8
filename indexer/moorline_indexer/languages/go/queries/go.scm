(type_spec name: (_) @name) @class
(type_alias name: (_) @name) @class
(function_declaration name: (_) @name body: (_)? @body) @function
(method_declaration receiver: (parameter_list (parameter_declaration type: (_) @owner)) name: (_) @name body: (_)? @body) @function
(method_elem name: (_) @name) @function
(field_declaration name: (_) @name) @variable
(const_spec name: (identifier) @name) @variable
(var_spec name: (identifier) @name) @variable

(import_spec name: (package_identifier)? @alias path: (_) @module) @import
